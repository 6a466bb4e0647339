//! What a call of `gpu.timed` does.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use gputest_metadata::outcome::{Failure, FailureKind};

use super::repetition::{Commands, Repetition};
use super::results::Results;
use crate::run::any::AnyRun;
use crate::run::state::Run;
use crate::run::stopwatch::{Measurement, Stopwatch};

/// The work that a test has marked for `perf`.
pub(crate) struct TimedWork<'a> {
    pub dispatches: &'a mut dyn FnMut(),
    /// Puts back what one run of `dispatches` uses up.
    pub reset: Option<&'a mut dyn FnMut()>,
    pub flops: Option<u64>,
    pub bytes: Option<u64>,
    pub elements: Option<u64>,
}

/// Runs the work once, or measures it if it is the first in the run that `perf` times. Either way,
/// the buffers are left as one run of it would leave them.
pub(crate) fn run_or_measure<'a>(run: &'a Run, work: TimedWork<'a>) -> Result<(), Failure> {
    let is_measured = run.stopwatch().start();
    if !is_measured {
        (work.dispatches)();
        return Ok(());
    }
    let mut results = Results::save(run)?;
    let commands = record(run, work.dispatches)?;
    results.note_first_run()?;

    let mut repetition = Repetition::new(&run.setup, commands, work.reset);
    let mut timing = repetition.measure()?;
    timing.flops = work.flops;
    timing.bytes = work.bytes;
    timing.elements = work.elements;
    results.require_the_same_work(&mut repetition)?;
    repetition.run_from(&|| results.restore())?;

    let exposed_results = results.exposed()?;
    run.context().check_health()?;
    *run.stopwatch() = Stopwatch::Done(Arc::new(Measurement {
        timing,
        exposed_results,
    }));
    Ok(())
}

/// Runs the work for the first time, and finds out how to run it again.
fn record<'a>(run: &Run, dispatches: &'a mut dyn FnMut()) -> Result<Commands<'a>, Failure> {
    let context = run.context();
    context.queue.submit([]);
    context.wait(None);
    // On an idle queue, this callback waits for the next submission or poll.
    let used_the_queue = Arc::new(AtomicBool::new(false));
    let flag = Arc::clone(&used_the_queue);
    context
        .queue
        .on_submitted_work_done(move || flag.store(true, Relaxed));
    dispatches();
    let recorded = run.stopwatch().stop();

    // What went through the raw queue was not seen, and cannot be replayed.
    if run.had_the_device() {
        if !used_the_queue.load(Relaxed) {
            return Err(Failure::new(
                FailureKind::Test,
                "the timed work submits nothing, so only its recording would be timed",
            )
            .help("call `queue.submit` inside the closure"));
        }
        return Ok(Commands::Calls(dispatches));
    }
    if recorded.iter().all(|command| command.workgroups.are_none()) {
        return Err(Failure::new(
            FailureKind::Test,
            "the timed work dispatches nothing",
        ));
    }
    Ok(Commands::Replay(recorded))
}
