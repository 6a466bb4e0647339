//! One run of a test's body, with the reruns that the poison in its outputs calls for.

use std::time::{Duration, Instant};

use gputest_metadata::outcome::FailureKind;

use crate::device::ends_device;
use crate::diagnose;
use crate::run::once::{Body, Ending, run_once};
use crate::run::setup::{Attempt, Setup};

/// A longer case is not run again only for a better report, lest its failure become a timeout.
pub(super) const WORTH_REPEATING: Duration = Duration::from_secs(2);

/// Runs `body`, and again wherever the poison in its outputs leaves something open.
pub(super) fn run_with_poison(setup: &Setup, body: Body<'_>) -> Ending {
    let began = Instant::now();
    let mut ending = run_once(setup, Attempt::First, body);
    let unwritten_output = ending.activity.read_unwritten_output.take();

    let matches = std::mem::take(&mut ending.poison_matches);
    let needs_low_guards = ending.activity.has_guards && ending.failure.is_none();
    if (!matches.is_empty() || needs_low_guards) && !ending.ended_the_device() {
        tracing::debug!("running again with the second poison");
        let second = run_once(setup, Attempt::SecondPoison(matches), body);
        if second.failure.is_some() {
            ending = second;
        }
    }

    if let Some(output) = unwritten_output
        && let Some(failure) = &mut ending.failure
        && failure.kind == FailureKind::WrongValue
        && began.elapsed() < WORTH_REPEATING
    {
        tracing::debug!("running again with zeroed outputs");
        match run_once(&setup.without_saving(), Attempt::ZeroedOutputs, body).failure {
            None => diagnose::note_needs_zeros(&mut failure.diagnostic, &output),
            Some(fatal) if ends_device(&fatal) => *failure = fatal,
            Some(_) => {}
        }
    }
    ending
}
