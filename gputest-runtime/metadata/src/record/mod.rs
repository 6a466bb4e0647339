//! One case's line in a results file, and the rule that gives it a status.

use std::fmt;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

use crate::config::{Expectation, Expected};
use crate::coverage::Coverage;
use crate::diagnostic::{Diagnostic, Label, Relation};
use crate::outcome::{Failure, FailureKind, Outcome};
use crate::timing::Timing;
use crate::warning::Warning;

/// How one case ended on one device with one seed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// nextest's binary id.
    pub suite: String,
    /// The device's label.
    pub device: String,
    /// The case's name.
    pub name: String,
    /// How it ended.
    pub status: Status,
    /// The seed of its random data.
    #[serde(default)]
    pub seed: u64,
    /// Its own time, without opening a device.
    #[serde(default)]
    pub seconds: f64,
    /// The class of its fault, if it had one that this release knows.
    #[serde(
        default,
        skip_serializing_if = "Option::is_none",
        deserialize_with = "none_if_unreadable"
    )]
    pub kind: Option<FailureKind>,
    /// `file:line` of its test function, if it did not go as expected.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub location: String,
    /// The whole failure report, or why it was skipped.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// The failure report as data, of which `message` is the text. Set the two together, with
    /// [`Self::set_report`]. Older releases stored only `message`.
    #[serde(
        default,
        skip_serializing_if = "Option::is_none",
        deserialize_with = "none_if_unreadable"
    )]
    pub diagnostic: Option<Box<Diagnostic>>,
    /// The reason of the expectation that decided the status.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<String>,
    /// The optional features that it was given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub granted: Vec<String>,
    /// What the test said about itself.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The end of what it printed, unless it passed in a run without `--verbose`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
    /// Under `perf`, the time of its timed work, if it passed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timing: Option<Timing>,
    /// Under `perf --baseline`, the time that it was compared with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Timing>,
    /// Under `--sanitize`, how much of it was checked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sanitizer: Option<Coverage>,
    /// Why its pass proves less than it seems to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
}

/// How one case ended, once its expectation has been applied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// It ran, checked something and found nothing wrong.
    Pass,
    /// It ran and something was wrong.
    #[default]
    Fail,
    /// Its device cannot run it, or an expectation says not to.
    Skip,
    /// It failed as an expectation says.
    Xfail,
    /// It passed, although an expectation says that it fails.
    Xpass,
    /// It passed only on a retry, or failed where an expectation says that it sometimes does.
    Flaky,
    /// Its process died.
    Crash,
    /// nextest stopped it.
    Timeout,
    /// Its device was lost.
    DeviceLost,
}

impl Record {
    /// Fills in the status and the report of `outcome`. `retried` says that an earlier attempt
    /// failed, in a way that no expectation explains: a failure that one does explain is never tried
    /// again.
    pub fn judged(
        self,
        outcome: Outcome,
        expectation: Option<&Expectation>,
        retried: bool,
    ) -> Self {
        let mut record = Self {
            seconds: outcome.seconds,
            granted: outcome.granted,
            notes: outcome.notes,
            timing: outcome.timing,
            sanitizer: outcome.sanitizer,
            warnings: outcome.warnings,
            kind: None,
            message: String::new(),
            diagnostic: None,
            expected: None,
            ..self
        };
        match outcome.failure {
            Some(failure) => record.judge_failure(failure, expectation, retried),
            None => record.judge_pass(expectation, retried),
        }
        record
    }

    fn judge_pass(&mut self, expectation: Option<&Expectation>, retried: bool) {
        if let Some(Expectation { result, reason, .. }) = expectation
            && matches!(result, Expected::Fail | Expected::Crash)
        {
            self.status = Status::Xpass;
            self.expected = Some(reason.clone());
            self.set_report(Diagnostic::new(format!(
                "passed, but gputest.toml expects it not to ({reason}): remove or narrow that entry"
            )));
            return;
        }
        if !retried {
            self.status = Status::Pass;
            return;
        }
        // The earlier attempt did not go as expected, and a retry must not hide that.
        self.status = Status::Flaky;
        if let Some(Expectation { reason, .. }) = expectation {
            self.set_report(Diagnostic::new(format!(
                "passed after a failure that gputest.toml does not expect ({reason})"
            )));
        }
    }

    fn judge_failure(
        &mut self,
        mut failure: Failure,
        expectation: Option<&Expectation>,
        retried: bool,
    ) {
        self.kind = Some(failure.kind);
        match expectation {
            None => self.status = failure.kind.into(),
            Some(expectation) if !expectation.explains(&failure) => {
                self.status = failure.kind.into();
                let reason = &expectation.reason;
                let note = format!("this is not the failure that gputest.toml expects ({reason})");
                failure.diagnostic.push(Label::Note, note);
            }
            // This failure is expected but the earlier one was not, so `expected` stays unset.
            Some(_) if retried => self.status = Status::Flaky,
            Some(expectation) => {
                self.expected = Some(expectation.reason.clone());
                self.status = if expectation.result == Expected::Flaky {
                    Status::Flaky
                } else {
                    Status::Xfail
                };
            }
        }
        self.set_report(failure.diagnostic);
    }

    /// Adds the report of an earlier try to a record that was judged as a retry.
    pub fn add_first_failure(&mut self, first: Failure) {
        let report = match self.take_report() {
            // The second try did not go as expected either, so its report leads.
            Some(mut second) if self.status != Status::Flaky => {
                second.relate(Relation::FirstAttempt, first.diagnostic);
                second
            }
            // The first failure is what makes the case flaky, so it gives the record its kind.
            second => {
                self.kind = Some(first.kind);
                let mut report = first.diagnostic;
                if let Some(second) = second {
                    report.relate(Relation::SecondAttempt, second);
                }
                report
            }
        };
        self.set_report(report);
    }

    /// Stores a report both as data and as text, so that the two agree.
    pub fn set_report(&mut self, report: Diagnostic) {
        self.message = report.to_string();
        self.diagnostic = Some(Box::new(report));
    }

    /// Takes the report out of the record. One that was stored only as text is all headline.
    pub fn take_report(&mut self) -> Option<Diagnostic> {
        let message = std::mem::take(&mut self.message);
        match self.diagnostic.take() {
            Some(report) => Some(*report),
            None if message.is_empty() => None,
            None => Some(Diagnostic::new(message)),
        }
    }

    /// Whether a run may be green with this record in it.
    pub fn is_as_expected(&self) -> bool {
        match self.status {
            Status::Pass | Status::Skip | Status::Xfail => true,
            // `expected` is set only if an entry says that the case is flaky in this way.
            Status::Flaky => self.expected.is_some(),
            Status::Fail | Status::Xpass | Status::Crash | Status::Timeout | Status::DeviceLost => {
                false
            }
        }
    }
}

/// Reads a field that a later release may have given a new form. That must not cost the record.
fn none_if_unreadable<'de, D, T>(input: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: DeserializeOwned,
{
    let stored = serde_json::Value::deserialize(input)?;
    Ok(T::deserialize(stored).ok())
}

impl From<FailureKind> for Status {
    fn from(kind: FailureKind) -> Self {
        match kind {
            FailureKind::Crash => Self::Crash,
            FailureKind::Timeout => Self::Timeout,
            FailureKind::DeviceLost => Self::DeviceLost,
            FailureKind::WrongValue
            | FailureKind::LoopCut
            | FailureKind::Stall
            | FailureKind::Warning
            | FailureKind::Sanitizer
            | FailureKind::Validation
            | FailureKind::Test
            | FailureKind::Setup
            | FailureKind::OutOfMemory => Self::Fail,
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // People read the same word that the files store.
        self.serialize(f)
    }
}

#[cfg(test)]
mod tests;
