//! The report of results that are wrong in any order.

use std::collections::HashMap;

use gputest_metadata::diagnostic::{Detail, Diagnostic, Label, Mismatch};

use super::{Writer, report};
use crate::check::pairing::{Component, Pairing};
use crate::check::text::exact;
use crate::check::values::{Layout, Values};

/// How many elements of each kind a report quotes.
const MOST_QUOTED: usize = 5;

/// Results of which some have no expected element, or that lack some. Indices count elements.
pub(crate) struct WrongElements<'a> {
    /// Such as ``output `y` ``.
    pub subject: &'a str,
    /// Its extents, with the lanes of a vector as the last axis.
    pub shape: &'a [usize],
    pub layout: Layout,
    pub found: Values<'a>,
    pub components: &'a [Component<'a>],
    pub pairing: &'a Pairing,
    pub poison: Option<u64>,
    pub writer: Option<&'a Writer>,
    /// Whether the run has `--sanitize`.
    pub is_sanitized: bool,
}

impl WrongElements<'_> {
    /// Names the elements that are missing, and those that are there in their place.
    pub fn diagnose(&self) -> Diagnostic {
        let missing = self.pairing.missing();
        let extra = self.pairing.extra();
        let scalar_type = self.found.scalar.name();
        let mut report = Diagnostic::new(format!(
            "{} ({scalar_type}{:?}) is wrong in any order: of {} expected elements, {} missing, \
             and {} extra",
            self.subject,
            self.shape,
            self.pairing.found_of.len(),
            count_with_verb(missing.len()),
            count_with_verb(extra.len()),
        ));
        report.mismatch = Some(Box::new(Mismatch {
            subject: self.subject.to_owned(),
            scalar_type: scalar_type.to_owned(),
            shape: self.shape.to_vec(),
            wrong: missing.len().max(extra.len()) * self.layout.lanes,
            first: extra.first().copied().unwrap_or(0) * self.layout.lanes,
            picture: None,
        }));

        add_list(&mut report, "missing", "missing", &missing, |index| {
            format!("{}, which is expected[{index}]", self.expected_text(index))
        });
        self.add_extra(&mut report, &extra);
        if let Some(writer) = self.writer {
            if writer.shares_memory && !self.is_sanitized {
                report::suggest_sanitizer(&mut report, false);
            }
            writer.describe(&mut report);
        }
        report
    }

    /// Lists the results that have no expected element, by what they hold.
    fn add_extra(&self, report: &mut Diagnostic, extra: &[usize]) {
        let originals = self.paired_equals(extra);
        let mut unwritten = Vec::new();
        let mut doubled = Vec::new();
        let mut unexpected = Vec::new();
        for &index in extra {
            if self.is_poison(index) {
                unwritten.push(index);
            } else if originals.contains_key(&index) {
                doubled.push(index);
            } else {
                unexpected.push(index);
            }
        }
        add_list(report, "doubled", "doubled", &doubled, |index| {
            let original = originals[&index];
            format!(
                "{} at [{index}], as at [{original}]",
                self.found_text(index)
            )
        });
        add_list(report, "unexpected", "not expected", &unexpected, |index| {
            format!("{} at [{index}]", self.found_text(index))
        });
        add_list(
            report,
            "never-written",
            "never written",
            &unwritten,
            |index| format!("poison at [{index}]"),
        );
    }

    /// For each of the `extra` results, one with the same bits that has an expected element, if any.
    fn paired_equals(&self, extra: &[usize]) -> HashMap<usize, usize> {
        let mut extra_by_bits: HashMap<Vec<u64>, Vec<usize>> = HashMap::new();
        for &index in extra {
            let equals = extra_by_bits.entry(self.found_bits(index)).or_default();
            equals.push(index);
        }
        let mut originals = HashMap::new();
        for (original, expected) in self.pairing.expected_of.iter().enumerate() {
            if expected.is_some()
                && let Some(equals) = extra_by_bits.remove(&self.found_bits(original))
            {
                originals.extend(equals.into_iter().map(|index| (index, original)));
            }
        }
        originals
    }

    fn found_bits(&self, index: usize) -> Vec<u64> {
        let components = self.components.iter();
        components
            .map(|component| component.found.bits(index))
            .collect()
    }

    fn is_poison(&self, index: usize) -> bool {
        let lanes = self.layout.lanes;
        (0..lanes).all(|lane| Some(self.found.bits(index * lanes + lane)) == self.poison)
    }

    fn expected_text(&self, index: usize) -> String {
        self.element_text(index, |component| component.judge.expected)
    }

    fn found_text(&self, index: usize) -> String {
        self.element_text(index, |component| component.found)
    }

    /// One element of the side that `values_of` picks, as in `2.5`, `[1, 2]` or `{.key: 1, .at: 2}`.
    fn element_text(
        &self,
        index: usize,
        values_of: impl for<'b> Fn(&Component<'b>) -> Values<'b>,
    ) -> String {
        let mut members = Vec::new();
        for lanes in self
            .components
            .chunk_by(|one, next| one.member == next.member)
        {
            let mut scalars = Vec::new();
            for lane in lanes {
                let values = values_of(lane);
                scalars.push(exact(values.scalar, values.bits(index)));
            }
            let mut text = scalars.join(", ");
            if scalars.len() > 1 {
                text = format!("[{text}]");
            }
            if lanes[0].member.is_empty() {
                return text;
            }
            members.push(format!("{}: {text}", lanes[0].member));
        }
        format!("{{{}}}", members.join(", "))
    }
}

fn count_with_verb(count: usize) -> String {
    let verb = if count == 1 { "is" } else { "are" };
    format!("{count} {verb}")
}

/// Adds a pattern that counts the elements in this `state` and quotes the first, if there are any.
fn add_list(
    report: &mut Diagnostic,
    id: &str,
    state: &str,
    indices: &[usize],
    quote: impl Fn(usize) -> String,
) {
    if indices.is_empty() {
        return;
    }
    let mut lines = vec![format!("{} {state}:", indices.len())];
    for &index in indices.iter().take(MOST_QUOTED) {
        lines.push(quote(index));
    }
    if indices.len() > MOST_QUOTED {
        lines.push(format!("and {} more", indices.len() - MOST_QUOTED));
    }
    report.details.push(Detail {
        label: Label::Pattern,
        text: lines.join("\n"),
        id: Some(id.to_owned()),
    });
}
