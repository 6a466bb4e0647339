//! Deciding whether a case gets the time that its timed run has measured.

use gputest_metadata::diagnostic::{Diagnostic, Relation};
use gputest_metadata::outcome::Failure;
use gputest_metadata::timing::Timing;

use super::results;
use crate::ledger::Warning;
use crate::run::once::Ending;
use crate::run::state::Run;

/// Names a buffer that got its results only after the timed work. To be called when the body of
/// the timed run has returned.
pub(in crate::run) fn find_late_results(run: &Run) -> Option<String> {
    let measurement = run.stopwatch().measurement()?;
    let late = results::find_late(run.device(), &measurement.exposed_results);
    run.context().or_fail(late, None)
}

/// The time of the `timed` run, if the case gets one. What keeps it from one is added to the
/// `ending` of its first run.
pub(in crate::run) fn conclude(
    timed: Ending,
    late_results: Option<String>,
    ending: &mut Ending,
) -> Option<Timing> {
    if timed.failure.is_some() {
        let help = "if the work uses something up, put that back with `gpu.timed_with_reset`";
        ending.failure = failure_of(timed, help);
        return None;
    }
    if let Some(subject) = late_results {
        let headline = format!(
            "the case gets no time, since {subject} got its results only after the timed work had ended"
        );
        let warning = Diagnostic::new(headline).help(
            "submit all the work inside the closure; or, if a later step is meant to go untimed, \
             call `gpu.waive(Warning::UntimedResults, reason)`",
        );
        ending.warnings.raise(Warning::UntimedResults, warning);
        if !ending.warnings.is_waived(Warning::UntimedResults) {
            return None;
        }
    }
    timed.timing
}

/// Like [`conclude`], for a host case.
pub(in crate::run) fn conclude_on_host(timed: Ending, ending: &mut Ending) -> Option<Timing> {
    if timed.failure.is_some() {
        let help =
            "let each call of the closure start from the same data, and give the same results";
        ending.failure = failure_of(timed, help);
        return None;
    }
    timed.timing
}

/// The failure of the `timed` run, with `help` if repeating the work is the likely cause.
fn failure_of(timed: Ending, help: &str) -> Option<Failure> {
    let mut failure = timed.failure?;
    if timed.timing.is_some() {
        let cause = Diagnostic::new(
            "the case passes when its timed work runs once, but not after it has been repeated",
        )
        .help(help);
        let effect = std::mem::replace(&mut failure.diagnostic, cause);
        failure.diagnostic.relate(Relation::AfterRepetition, effect);
    }
    Some(failure)
}
