//! Which `result` allows for the failures of one case, or why none should.

use std::fmt;

use gputest_metadata::outcome::FailureKind;
use gputest_metadata::record::{Record, Status};

/// The `result` of a proposed entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remedy {
    Fail,
    Flaky,
    Crash,
    Skip(SkipCause),
}

/// A way to fail that no `result` expects, so that the case has to be skipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SkipCause {
    OccasionalCrash,
    Error,
    Timeout,
}

/// Why a failed case gets no entry.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum NoEntry {
    #[error("no suite in this workspace declares it")]
    Undeclared,
    #[error("an entry covers it already, so a new one would have no effect; edit that entry")]
    Covered,
    #[error("it passes, so remove it from the entry that expects it to fail")]
    Passes,
    #[error("a warning failed it, so fix the test, or waive the warning in the test")]
    Warning,
    #[error("only its time is at fault, and an entry cannot excuse a slow timing")]
    Slow,
    #[error("the test itself is at fault, so fix the test")]
    BrokenTest,
    #[error("the sanitizer found a fault that the kernel has on any device, so fix the kernel")]
    Sanitizer,
}

impl Remedy {
    /// Chooses by all of a case's records on one model, of which at least one is a failure.
    pub fn for_case(records: &[&Record]) -> Result<Self, NoEntry> {
        let failures: Vec<&Record> = records
            .iter()
            .copied()
            .filter(|record| !record.is_as_expected())
            .collect();
        check_device_may_be_at_fault(&failures)?;

        let fails_every_time = failures.len() == records.len()
            && failures.iter().all(|record| record.status != Status::Flaky);
        if all_are(&failures, &[FailureKind::WrongValue, FailureKind::LoopCut]) {
            if fails_every_time {
                Ok(Self::Fail)
            } else {
                Ok(Self::Flaky)
            }
        } else if all_are(&failures, &[FailureKind::Crash, FailureKind::DeviceLost]) {
            if fails_every_time {
                Ok(Self::Crash)
            } else {
                // `crash` would fail the runs that pass, and `flaky` covers only wrong values.
                Ok(Self::Skip(SkipCause::OccasionalCrash))
            }
        } else if all_are(&failures, &[FailureKind::Timeout]) {
            Ok(Self::Skip(SkipCause::Timeout))
        } else {
            Ok(Self::Skip(SkipCause::Error))
        }
    }

    /// The word for it in gputest.toml.
    pub fn result(self) -> &'static str {
        match self {
            Self::Fail => "fail",
            Self::Flaky => "flaky",
            Self::Crash => "crash",
            Self::Skip(_) => "skip",
        }
    }
}

/// An entry excuses a device, so it is refused for the failures that are known to lie elsewhere.
fn check_device_may_be_at_fault(failures: &[&Record]) -> Result<(), NoEntry> {
    let any_is = |kind| failures.iter().any(|record| record.kind == Some(kind));
    // Only a case that passed its checks is timed, so it was the baseline that failed it.
    let is_only_slow = |record: &&Record| record.timing.is_some() && record.status == Status::Fail;

    if failures.iter().any(|record| record.status == Status::Xpass) {
        Err(NoEntry::Passes)
    } else if any_is(FailureKind::Warning) {
        Err(NoEntry::Warning)
    } else if failures.iter().all(is_only_slow) {
        Err(NoEntry::Slow)
    } else if any_is(FailureKind::Test) {
        Err(NoEntry::BrokenTest)
    } else if any_is(FailureKind::Sanitizer) {
        Err(NoEntry::Sanitizer)
    } else {
        Ok(())
    }
}

fn all_are(failures: &[&Record], kinds: &[FailureKind]) -> bool {
    failures
        .iter()
        .all(|record| record.kind.is_some_and(|kind| kinds.contains(&kind)))
}

impl fmt::Display for SkipCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OccasionalCrash => "These cases crash, but only some of the time.",
            Self::Error => "These cases end in an error, such as a shader that is refused.",
            Self::Timeout => "These cases time out.",
        })
    }
}
