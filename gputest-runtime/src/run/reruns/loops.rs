//! The rerun that shows whether the driver has cut a loop short.

use std::sync::Arc;

use gputest_metadata::diagnostic::{Label, Relation};
use gputest_metadata::outcome::FailureKind;

use crate::instrument::{CutLoop, LoopWatch};
use crate::run::once::{Body, Ending, run_once};
use crate::run::setup::{Attempt, Setup};
use crate::support::panics;

/// Runs `body` again to learn whether the driver cuts one of its loops short.
pub(super) fn find_cut_loop(setup: &Setup, ending: &Ending, body: Body<'_>) -> Option<CutLoop> {
    let sees_libraries = setup.has_sanitize_flag && ending.activity.had_the_device;
    if !setup.device.context.cuts_loops || !(ending.activity.ran_a_loop || sees_libraries) {
        return None;
    }
    tracing::debug!("running again with its loops watched");
    let watch = Arc::new(LoopWatch::default());
    let mut watched = setup.without_saving();
    watched.passes.loop_watch = Some(Arc::clone(&watch));
    if watched.passes.sanitizer.is_some() {
        // Nothing is submitted to this one. It makes `is_sanitizing` give what it gave before.
        watched.passes.sanitizer = Some(Arc::default());
    }
    run_once(&watched, Attempt::First, body);
    match panics::catch(|| watch.first_cut()) {
        Ok(Ok(cut)) => cut,
        // The first run's verdict stands if this one has broken the device.
        Ok(Err(_)) | Err(_) => None,
    }
}

/// Where the driver cut a loop short, says so before the failure that may be only its effect.
pub(super) fn blame_cut_loop(setup: &Setup, ending: &mut Ending, body: Body<'_>) {
    let kind_if_cut = match ending.failure_kind() {
        Some(FailureKind::WrongValue) => FailureKind::LoopCut,
        // A test's own `assert!` on wrong results is a failure of this kind.
        Some(FailureKind::Test) => FailureKind::Test,
        _ => return,
    };
    let cut = find_cut_loop(setup, ending, body);
    let may_be_cut_unseen = setup.device.context.cuts_loops
        && ending.activity.had_the_device
        && setup.stand_in().is_none();
    let Some(failure) = &mut ending.failure else {
        return;
    };
    if let Some(cut) = cut {
        let cause = cut.diagnostic().help(
            "the kernel may well be right: run this case on a GPU, or spread the work over more \
             invocations. If no loop should be that long, one is endless",
        );
        let effect = std::mem::replace(&mut failure.diagnostic, cause);
        failure.diagnostic.relate(Relation::AfterCutLoop, effect);
        failure.kind = kind_if_cut;
    } else if may_be_cut_unseen && failure.kind == FailureKind::WrongValue {
        failure.diagnostic.push(
            Label::Note,
            "this driver ends an invocation's loops after 65,535 rounds in all, which cannot be \
             seen in a library's own pipelines without `--sanitize`",
        );
    }
}
