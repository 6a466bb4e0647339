//! One case's line in a results file, and the rule that gives it a status.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize};

use crate::config::{Expectation, Expected};
use crate::coverage::Coverage;
use crate::diagnostic::Diagnostic;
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
    /// The verdict.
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
        deserialize_with = "known_kind"
    )]
    pub kind: Option<FailureKind>,
    /// `file:line` of its test function, if it did not go as expected.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub location: String,
    /// The whole failure report, or why it was skipped.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// The failure report as data. Older releases stored only `message`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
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
    /// The end of what it printed, unless it passed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
    /// Under `perf`, the time of its timed work, if it passed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timing: Option<Timing>,
    /// Under `--sanitize`, how much of it was checked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sanitizer: Option<Coverage>,
    /// Why its pass proves less than it seems to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
}

/// The verdict on one case.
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
    /// Fills in the verdict on `outcome`. `retried` says that an earlier attempt failed, in a way
    /// that no expectation explains: a failure that one does explain is never tried again.
    pub fn judged(
        self,
        outcome: Outcome,
        expectation: Option<&Expectation>,
        retried: bool,
    ) -> Self {
        let Outcome {
            failure,
            seconds,
            granted,
            notes,
            timing,
            sanitizer,
            warnings,
        } = outcome;
        let result = expectation.map(|expectation| expectation.result);
        let explained = failure
            .as_ref()
            .zip(expectation)
            .is_some_and(|(f, e)| e.explains(f));
        let (status, decided_by_expectation) = match (&failure, result) {
            (None, Some(Expected::Fail | Expected::Crash)) => (Status::Xpass, true),
            (None, _) if !retried => (Status::Pass, false),
            // The earlier attempt did not go as expected, and a retry must not hide that.
            (None, _) => (Status::Flaky, false),
            (Some(_), _) if explained && retried => (Status::Flaky, false),
            (Some(_), Some(Expected::Flaky)) if explained => (Status::Flaky, true),
            (Some(_), _) if explained => (Status::Xfail, true),
            (Some(failure), _) => (failure.kind.into(), false),
        };
        let kind = failure.as_ref().map(|failure| failure.kind);
        let diagnostic = failure
            .as_ref()
            .map(|failure| Box::new(failure.diagnostic.clone()));
        let reason = expectation.map(|expectation| expectation.reason.clone());
        let message = match (failure, &reason) {
            (Some(failure), Some(reason)) if !explained => {
                format!("{failure}\nthis is not the failure that gputest.toml expects ({reason})")
            }
            (Some(failure), _) => failure.to_string(),
            (None, Some(reason)) if status == Status::Xpass => {
                format!(
                    "passed, but gputest.toml expects it not to ({reason}): remove or narrow that entry"
                )
            }
            (None, Some(reason)) if status == Status::Flaky => {
                format!("passed after a failure that gputest.toml does not expect ({reason})")
            }
            (None, _) => String::new(),
        };
        let expected = reason.filter(|_| decided_by_expectation);
        Self {
            status,
            seconds,
            kind,
            message,
            diagnostic,
            expected,
            granted,
            notes,
            timing,
            sanitizer,
            warnings,
            ..self
        }
    }

    /// Adds the report of an earlier try to a record that was judged as a retry.
    pub fn add_first_failure(&mut self, first: Failure) {
        if self.status == Status::Flaky {
            self.kind = Some(first.kind);
            let second = std::mem::replace(&mut self.message, first.to_string());
            if !second.is_empty() {
                self.message += &format!("\nthe second attempt: {second}");
            }
        } else {
            self.message += &format!("\nthe first attempt: {first}");
        }
    }

    /// Whether a run may be green with this record in it.
    pub fn is_as_expected(&self) -> bool {
        match self.status {
            Status::Pass | Status::Skip | Status::Xfail => true,
            Status::Flaky => self.expected.is_some(),
            Status::Fail | Status::Xpass | Status::Crash | Status::Timeout | Status::DeviceLost => {
                false
            }
        }
    }
}

fn known_kind<'de, D: Deserializer<'de>>(input: D) -> Result<Option<FailureKind>, D::Error> {
    Ok(FailureKind::deserialize(serde_json::Value::deserialize(input)?).ok())
}

impl From<FailureKind> for Status {
    fn from(kind: FailureKind) -> Self {
        match kind {
            FailureKind::Crash => Self::Crash,
            FailureKind::Timeout => Self::Timeout,
            FailureKind::DeviceLost => Self::DeviceLost,
            FailureKind::WrongValue
            | FailureKind::LoopCut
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
        self.serialize(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judge(kind: Option<FailureKind>, result: Option<&str>, retried: bool) -> (Status, bool) {
        let entry = |result| format!("cases=['a']\nresult='{result}'\nmessage='*NaN*'\nreason='r'");
        let expectation: Option<Expectation> = result.map(|r| toml::from_str(&entry(r)).unwrap());
        let outcome = kind.map(|kind| Outcome::failed(kind, "1 wrong\nfound NaN at a/b\n"));
        let record =
            Record::default().judged(outcome.unwrap_or_default(), expectation.as_ref(), retried);
        (record.status, record.is_as_expected())
    }

    #[test]
    fn only_the_expected_failure_is_green() {
        use FailureKind::{Crash, Timeout, Validation, WrongValue};
        assert_eq!(judge(None, None, false), (Status::Pass, true));
        assert_eq!(judge(Some(WrongValue), None, false), (Status::Fail, false));
        assert_eq!(
            judge(Some(WrongValue), Some("fail"), false),
            (Status::Xfail, true)
        );
        assert_eq!(
            judge(Some(Validation), Some("fail"), false),
            (Status::Fail, false)
        );
        assert_eq!(
            judge(Some(Crash), Some("fail"), false),
            (Status::Crash, false)
        );
        assert_eq!(
            judge(Some(Crash), Some("crash"), false),
            (Status::Xfail, true)
        );
        assert_eq!(
            judge(Some(Timeout), Some("crash"), false),
            (Status::Timeout, false)
        );
        assert_eq!(judge(None, Some("fail"), false), (Status::Xpass, false));
    }

    #[test]
    fn a_retry_hides_nothing() {
        let wrong = Some(FailureKind::WrongValue);
        assert_eq!(judge(None, None, true), (Status::Flaky, false));
        assert_eq!(judge(wrong, Some("fail"), true), (Status::Flaky, false));
        assert_eq!(judge(wrong, Some("flaky"), false), (Status::Flaky, true));
        assert_eq!(judge(None, Some("flaky"), false), (Status::Pass, true));
        assert_eq!(judge(None, Some("flaky"), true), (Status::Flaky, false));
        assert_eq!(judge(wrong, Some("flaky"), true), (Status::Flaky, false));
    }

    #[test]
    fn the_first_of_two_tries_is_always_reported() {
        let after = |second| {
            let mut record = Record::default().judged(second, None, true);
            record.add_first_failure(Failure::new(FailureKind::Test, "one"));
            (record.status, record.kind, record.message)
        };
        assert_eq!(
            after(Outcome::default()),
            (Status::Flaky, Some(FailureKind::Test), "one".into())
        );
        assert_eq!(
            after(Outcome::failed(FailureKind::Crash, "two")),
            (
                Status::Crash,
                Some(FailureKind::Crash),
                "two\nthe first attempt: one".into()
            )
        );
    }

    #[test]
    fn a_failure_with_another_message_is_not_expected() {
        let entry = "cases=['a']\nresult='fail'\nmessage='*NaN*'\nreason='r'";
        let outcome = Outcome::failed(FailureKind::WrongValue, "found 3");
        let record =
            Record::default().judged(outcome, Some(&toml::from_str(entry).unwrap()), false);
        assert_eq!((record.status, record.expected), (Status::Fail, None));
    }
}
