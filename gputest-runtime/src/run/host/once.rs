//! Running a host test's body once, with the checks that end every run.

use std::sync::Arc;

use gputest_metadata::outcome::{Failure, FailureKind};

use super::context::HostSetup;
use super::state::HostRun;
use crate::run::any::AnyRun;
use crate::run::once::{self, Ending};
use crate::support::panics;

/// A host test's own code. It may be called several times, and must do the same each time.
pub(crate) type HostBody<'a> = &'a dyn Fn(&Arc<HostRun>);

/// Runs `body` with all the default checks. It never unwinds.
pub(in crate::run) fn run_once(setup: &HostSetup, body: HostBody<'_>) -> Ending {
    let run = Arc::new(HostRun::new(setup));
    let context = &setup.context;
    let drawn_bytes = || setup.shaping.as_ref().map_or(0, |it| it.drawn_bytes());
    let drawn_before = drawn_bytes();
    let ran = panics::catch(|| {
        body(&run);
        once::wait_for_handles(&run);
        // The failure that the body has caught will have left results unchecked.
        if !context.has_raised()
            && let Err(failure) = check_at_end(&run)
        {
            context.fail(failure);
        }
    });
    if once::has_handles(&run) {
        // A late check would fail whichever case was then running.
        context.spoil();
        once::warn_of_kept_handles(run.ledger());
    }
    once::warn_of_unseen_panic(run.ledger());

    let panic = ran.err();
    let failure = once::with_later_panic(context.take_raised(), panic.as_ref())
        .or_else(|| panic.as_ref().map(once::failure_of_panic));
    if failure.is_some() {
        // The failure may have left any cached value half changed.
        context.cache.clear();
    }
    let warnings = std::mem::take(&mut *run.ledger().audit.warnings());
    let mut activity = std::mem::take(&mut *run.activity());
    activity.bytes = drawn_bytes() - drawn_before + run.ledger().inspected_bytes();
    Ending {
        failure,
        warnings,
        activity,
        poison_matches: run.ledger().poisoning.take_matches(),
        wrong_element: None,
        timing: run.timing(),
    }
}

/// The checks that every case gets once its body has returned.
fn check_at_end(run: &HostRun) -> Result<(), Failure> {
    let ledger = run.ledger();
    // Timed work may make values in each repetition, and the first run has checked its one.
    if !run.setup.is_timed {
        ledger.host_records.require_checks()?;
    }
    if !ledger.has_checked() {
        return Err(Failure::new(FailureKind::Test, "the test checked nothing").help(
            "call `assert_eq` or `assert_close` on `host.values(..)` that are not empty, or give \
             your own verdict to `host.check`. If the test's own assertions or an empty result are \
             its verdict, write `#[gputest(own_verdict)]`",
        ));
    }
    ledger.host_records.close(&ledger.audit)?;
    ledger.audit.warn_of_loose_sums();
    Ok(())
}
