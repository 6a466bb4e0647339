//! `cargo gputest perf`: a case that has passed runs again, and its timed work is repeated.

mod repetition;
mod results;
mod timestamps;

use std::panic::Location;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use gputest_metadata::outcome::{Failure, FailureKind};
use gputest_metadata::timing::Timing;

use super::attempts::{self, Verdict};
use super::case::Gpu;
use super::context::{failure, lock};
use super::dispatch::{Stopwatch, Timed};
use super::scope::{Attempt, Start};
use super::warning::Warning;
use repetition::{Commands, Repetition};
use results::Results;

/// How much one run of the closure of [`Gpu::timed`] does, from which `perf` computes rates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Work {
    flops: Option<u64>,
    bytes: Option<u64>,
}

impl Work {
    /// That many floating-point operations. A multiply-add is two.
    pub fn flops(count: u64) -> Self {
        Self {
            flops: Some(count),
            bytes: None,
        }
    }

    /// That many bytes read and written.
    pub fn bytes(count: u64) -> Self {
        Self {
            flops: None,
            bytes: Some(count),
        }
    }

    /// Also declares the bytes read and written.
    #[must_use]
    pub fn and_bytes(self, count: u64) -> Self {
        Self {
            bytes: Some(count),
            ..self
        }
    }
}

impl Gpu {
    /// Runs `dispatches` once, and marks it as what `cargo gputest perf` times.
    ///
    /// `perf` first runs the whole case with all its checks. If that passes, it runs the case again,
    /// repeats the work of its first `timed`, and then goes on to check the results once more. So
    /// make buffers before it, and check after. The closure must submit all the work that it records.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # fn case(gpu: &Gpu, relu: &str) {
    /// let x = gpu.random::<f32>(1 << 20, -4.0..4.0);
    /// let y = gpu.output::<f32>(1 << 20);
    /// let kernel = gpu.kernel(relu).bind(&x).bind(&y);
    /// gpu.timed(Work::bytes(8 << 20), || kernel.dispatch([1 << 14, 1, 1]));
    /// y.assert_eq(x.host().iter().map(|v| v.max(0.0)));
    /// # }
    /// ```
    #[track_caller]
    pub fn timed(&self, work: Work, mut dispatches: impl FnMut()) {
        self.run_timed(work, None, &mut dispatches);
    }

    /// Like [`timed`](Self::timed), for work that uses something up, such as a queue that it drains.
    /// `reset` runs before each run of `dispatches`, the first too, and is not timed.
    ///
    /// ```no_run
    /// # use gputest_runtime::prelude::*;
    /// # fn case(gpu: &Gpu, rewind: Kernel, drain: Kernel) {
    /// gpu.timed_with_reset(
    ///     Work::bytes(8 << 20),
    ///     || rewind.dispatch([1, 1, 1]),
    ///     || drain.dispatch([32, 1, 1]),
    /// );
    /// # }
    /// ```
    #[track_caller]
    pub fn timed_with_reset(
        &self,
        work: Work,
        mut reset: impl FnMut(),
        mut dispatches: impl FnMut(),
    ) {
        reset();
        self.run_timed(work, Some(&mut reset), &mut dispatches);
    }

    #[track_caller]
    fn run_timed<'a>(
        &'a self,
        work: Work,
        reset: Option<&'a mut dyn FnMut()>,
        dispatches: &'a mut dyn FnMut(),
    ) {
        let mut stopwatch = lock(&self.scope.stopwatch);
        let Stopwatch::Armed(result) = &*stopwatch else {
            drop(stopwatch);
            return dispatches();
        };
        let result = Arc::clone(result);
        *stopwatch = Stopwatch::Recording(Vec::new());
        drop(stopwatch);

        let measured = self.measure(reset, dispatches);
        let mut timed = self
            .scope
            .context
            .or_fail(measured, Some(Location::caller()));
        timed.timing.flops = work.flops;
        timed.timing.bytes = work.bytes;
        result.get_or_init(|| timed);
    }

    /// Leaves the buffers as one run of `dispatches` would.
    fn measure<'a>(
        &'a self,
        reset: Option<&'a mut dyn FnMut()>,
        dispatches: &'a mut dyn FnMut(),
    ) -> Result<Timed, Failure> {
        let context = &self.scope.context;
        let mut results = Results::save(&self.scope)?;

        // On an idle queue, this callback waits for the next submission or poll.
        let used_queue = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&used_queue);
        context.queue.submit([]);
        context.wait(None);
        context
            .queue
            .on_submitted_work_done(move || flag.store(true, Relaxed));
        dispatches();
        let recorded = lock(&self.scope.stopwatch).stop();

        // What went through the raw queue was not seen, and cannot be replayed.
        let commands = if self.scope.exposed.load(Relaxed) {
            if !used_queue.load(Relaxed) {
                let message = "the timed work submits nothing, so only its recording would be \
                               timed\n  help: call `queue.submit` inside the closure";
                return Err(failure(FailureKind::Test, message));
            }
            Commands::Calls(dispatches)
        } else {
            if recorded
                .iter()
                .all(|dispatch| dispatch.workgroups.contains(&0))
            {
                return Err(failure(
                    FailureKind::Test,
                    "the timed work dispatches nothing",
                ));
            }
            Commands::Replay(recorded)
        };
        results.note_first_run()?;

        let mut repetition = Repetition::new(context, commands, reset);
        let timing = repetition.measure()?;
        results.require_the_same_work(&mut repetition)?;
        repetition.run_from(&|| results.restore())?;
        Ok(Timed {
            timing,
            results: results.left_behind()?,
        })
    }
}

/// Runs a case that has passed again, and times its timed work if it has any.
pub(super) fn run(start: &Start, verdict: &mut Verdict, body: &dyn Fn(&Gpu)) -> Option<Timing> {
    let result = Arc::new(OnceLock::<Timed>::new());
    let late = OnceLock::new();
    let (again, _) = attempts::run_once(start, Attempt::Timed, &|gpu| {
        *lock(&gpu.scope.stopwatch) = Stopwatch::Armed(Arc::clone(&result));
        body(gpu);
        if let Some(timed) = result.get() {
            let found = results::find_late(&gpu.scope, &timed.results);
            late.get_or_init(|| gpu.scope.context.or_fail(found, None));
        }
    });
    if let Some(mut failure) = again.failure {
        if result.get().is_some() {
            failure.diagnostic.headline = format!(
                "the case passes when its timed work runs once, but not after it has been \
                 repeated\n  help: if the work uses something up, put that back with \
                 `gpu.timed_with_reset`\n{}",
                failure.diagnostic.headline
            );
        }
        verdict.failure = Some(failure);
        return None;
    }
    if let Some(Some(subject)) = late.get() {
        let message = format!(
            "the case gets no time, since {subject} got its results only after the timed work had \
             ended\n  help: submit all the work inside the closure; or, if a later step is meant \
             to go untimed, call `gpu.waive(Warning::UntimedResults, reason)`"
        );
        verdict.warnings.raise(Warning::UntimedResults, message);
        if !verdict.warnings.is_waived(Warning::UntimedResults) {
            return None;
        }
    }
    result.get().map(|timed| timed.timing)
}
