//! What `must_fail` and `waive` do, on a device and on the host.

use gputest_metadata::outcome::{Failure, FailureKind};

use crate::ledger::Warning;
use crate::run::AnyRun;
use crate::support::Caller;

/// Gives the report of what the body of `must_fail` has `caught`, or fails the case if it passed.
pub(super) fn report_of_planted_fault(
    run: &impl AnyRun,
    caught: Option<Failure>,
    caller: Caller,
) -> String {
    let Some(caught) = caught else {
        let headline = "the planted fault was not caught: the body of `must_fail` passed";
        run.raise(Failure::new(FailureKind::Test, headline), Some(caller));
    };
    let kind = match caught.kind {
        FailureKind::WrongValue | FailureKind::LoopCut => "wrong value",
        FailureKind::Validation => "validation",
        FailureKind::Test => "test",
        FailureKind::Sanitizer => "sanitizer",
        // Such as a lost device, which shows nothing about the test.
        _ => run.raise(caught, None),
    };
    run.ledger().note_check();
    format!("{kind}: {caught}")
}

pub(super) fn waive(run: &impl AnyRun, warning: Warning, reason: &str, caller: Caller) {
    if reason.trim().is_empty() {
        let headline = "the reason of a waiver is blank: say why the warning does not apply";
        run.raise(Failure::new(FailureKind::Test, headline), Some(caller));
    }
    run.ledger().audit.warnings().waive(warning, reason);
}
