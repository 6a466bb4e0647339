//! What went wrong, as data. It becomes text only in its `Display`.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The width to which the labels of a mismatch are padded, so that its many values line up.
const LABEL_WIDTH: usize = 9;

/// The report of a failure or of a warning.
///
/// Records store it, so every field has a default and unknown labels are kept.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Diagnostic {
    /// What happened. It stands alone in a summary.
    pub headline: String,
    /// What is known beside that, in the order in which it is printed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<Detail>,
    /// The `file:line:column` of the call in the test that found it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<String>,
    /// The figures of a buffer that holds wrong values.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mismatch: Option<Box<Mismatch>>,
    /// Other failures of the same case.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub related: Vec<Related>,
}

/// One entry under the headline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Detail {
    /// What kind of entry it is.
    pub label: Label,
    /// Its words, which may take several lines.
    pub text: String,
    /// A name for what the entry says, such as `never-written`, which outlasts its wording.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
}

/// The kinds of [`Detail`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Label {
    /// Lines that are printed as they are, such as a compiler's report or a panic's message.
    Quote,
    /// The call stack of a panic, printed as it is.
    Backtrace,
    /// The first wrong element.
    First,
    /// The lines and the invocations that have stored that element.
    Stored,
    /// The element that is the furthest off.
    Worst,
    /// A fact about the wrong values.
    Pattern,
    /// A cause that has been shown by experiment.
    Cause,
    /// The dispatch that wrote the buffer.
    Kernel,
    /// What one of that dispatch's uniforms held, member by member.
    Uniform,
    /// A picture of where the wrong elements lie.
    Map,
    /// A finding of the sanitizer in one line, whose `id` is the same wherever that fault shows.
    /// The report has it in other words, so it is not printed.
    Site,
    /// A fact that may bear on the failure.
    Note,
    /// What to try next.
    Help,
    /// A label of a later release.
    #[serde(untagged)]
    Other(String),
}

/// How much of a buffer is wrong.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Mismatch {
    /// The buffer, as the report names it.
    pub subject: String,
    /// The type of its scalars, such as `f32`.
    #[serde(rename = "type")]
    pub scalar_type: String,
    /// Its shape in scalars.
    pub shape: Vec<usize>,
    /// How many scalars are wrong.
    pub wrong: usize,
    /// The index of the first of them.
    pub first: usize,
    /// Where they lie.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub picture: Option<Picture>,
}

/// A buffer, or the plane of it that holds the first wrong element, as a grid of cells.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Picture {
    /// What it shows, and how many elements a cell stands for.
    pub caption: String,
    /// A character for each cell: `.` right, `#` wrong, `+` partly wrong, `?` never written.
    pub rows: Vec<String>,
}

/// Another failure of the same case.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Related {
    /// How it is connected with the failure that holds it.
    pub relation: Relation,
    /// Its report.
    pub diagnostic: Diagnostic,
}

/// How two failures of one case are connected.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Relation {
    /// It is what the checks found after the driver had cut a loop short.
    AfterCutLoop,
    /// The case's own checks found it, beside a finding of the sanitizer.
    OwnChecks,
    /// It came only after the timed work had been repeated.
    AfterRepetition,
    /// It is a warning, which a strict run turned into the failure.
    Warning,
    /// It is from the try before.
    FirstAttempt,
    /// It is from the try after.
    SecondAttempt,
    /// A relation of a later release.
    #[serde(untagged)]
    Other(String),
}

impl Diagnostic {
    /// A report that has only its headline so far.
    pub fn new(headline: impl Into<String>) -> Self {
        Self {
            headline: headline.into(),
            ..Self::default()
        }
    }

    /// Adds an entry.
    pub fn push(&mut self, label: Label, text: impl Into<String>) {
        self.details.push(Detail {
            label,
            text: text.into(),
            id: None,
        });
    }

    /// Adds an entry after the first that has the label `earlier`, or else at the start.
    pub fn insert_after(&mut self, earlier: &Label, label: Label, text: String) {
        let position = self.details.iter().position(|it| it.label == *earlier);
        let detail = Detail {
            label,
            text,
            id: None,
        };
        self.details.insert(position.map_or(0, |it| it + 1), detail);
    }

    /// With one more entry.
    #[must_use]
    pub fn with(mut self, label: Label, text: impl Into<String>) -> Self {
        self.push(label, text);
        self
    }

    /// With advice on what to try next.
    #[must_use]
    pub fn help(self, text: impl Into<String>) -> Self {
        self.with(Label::Help, text)
    }

    /// With the place in the test's source.
    #[must_use]
    pub fn at(mut self, location: impl fmt::Display) -> Self {
        self.location = Some(location.to_string());
        self
    }

    /// Adds another failure of the same case.
    pub fn relate(&mut self, relation: Relation, diagnostic: Self) {
        self.related.push(Related {
            relation,
            diagnostic,
        });
    }

    /// The report without its backtraces, which may differ between two runs that fail alike.
    #[must_use]
    pub fn without_backtraces(&self) -> Self {
        let mut report = self.clone();
        report
            .details
            .retain(|detail| detail.label != Label::Backtrace);
        for related in &mut report.related {
            related.diagnostic = related.diagnostic.without_backtraces();
        }
        report
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.headline)?;
        let label_width = if self.mismatch.is_some() {
            LABEL_WIDTH
        } else {
            0
        };
        for detail in &self.details {
            if detail.label == Label::Site {
                continue;
            }
            if matches!(detail.label, Label::Quote | Label::Backtrace) {
                write!(f, "\n{}", detail.text.trim_end())?;
                continue;
            }
            let start = format!("  {:<label_width$} ", format!("{}:", detail.label));
            let line_break = format!("\n{}", " ".repeat(start.len()));
            write!(f, "\n{start}{}", detail.text.replace('\n', &line_break))?;
        }
        if let Some(location) = &self.location {
            write!(f, "\n  at {location}")?;
        }
        for related in &self.related {
            f.write_str(related.relation.introduction())?;
            related.diagnostic.fmt(f)?;
        }
        Ok(())
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Relation {
    /// What is printed between the two reports.
    fn introduction(&self) -> &'static str {
        match self {
            Self::AfterCutLoop => "\n\nwith its loops cut, the case failed:\n",
            Self::OwnChecks => "\n\nthe case failed its own checks too:\n",
            Self::AfterRepetition => "\n\nafter the repetitions, the case failed:\n",
            Self::Warning => "\nwarning: ",
            Self::FirstAttempt => "\nthe first attempt: ",
            Self::SecondAttempt => "\nthe second attempt: ",
            Self::Other(_) => "\n\n",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_is_printed_in_order() {
        let mut report = Diagnostic::new("it failed")
            .at("a.rs:1:2")
            .with(Label::Quote, "as it is\n")
            .help("one\ntwo");
        report.relate(Relation::FirstAttempt, Diagnostic::new("before"));
        assert_eq!(
            report.to_string(),
            "it failed\nas it is\n  help: one\n        two\n  at a.rs:1:2\nthe first attempt: before"
        );
    }

    #[test]
    fn the_values_of_a_mismatch_line_up() {
        let mut report = Diagnostic::new("wrong")
            .with(Label::Pattern, "a\nb")
            .help("c");
        report.mismatch = Some(Box::default());
        assert_eq!(
            report.to_string(),
            "wrong\n  pattern:  a\n            b\n  help:     c"
        );
    }

    #[test]
    fn the_labels_and_relations_of_a_later_release_are_kept() {
        let stored = r#"{"headline":"h","details":[{"label":"new","text":"t"}],"related":[{"relation":"later","diagnostic":{"headline":"r"}}]}"#;
        let report: Diagnostic = serde_json::from_str(stored).unwrap();
        assert_eq!(report.to_string(), "h\n  new: t\n\nr");
        assert_eq!(serde_json::to_string(&report).unwrap(), stored);
    }
}
