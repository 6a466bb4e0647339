//! Running a test's body as often as its verdict needs, with the checks that end every run.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use gputest_metadata::outcome::{Failure, FailureKind};

use super::case::Gpu;
use super::context::{failure, lock};
use super::panics;
use super::scope::{Attempt, Scope, Start};
use crate::check::report;

/// A longer case is not run again only for a better report, lest its failure become a timeout.
const WORTH_REPEATING: Duration = Duration::from_secs(2);

pub(super) struct Verdict {
    pub failure: Option<Failure>,
    pub notes: Vec<String>,
}

/// Runs `body` with all the default checks, and again where poison leaves something in doubt.
pub(super) fn run(start: &Start, body: &dyn Fn(&Gpu)) -> Verdict {
    let began = Instant::now();
    let (mut verdict, scope) = run_once(start, Attempt::First, body);
    let suspects = std::mem::take(&mut *lock(&scope.suspects));
    if !suspects.is_empty() && !verdict.failure.as_ref().is_some_and(ends_device) {
        let (second, _) = run_once(start, Attempt::Confirming(suspects), body);
        if second.failure.is_some() {
            verdict = second;
        }
    }
    if let Some(output) = scope.read_poison.get()
        && began.elapsed() < WORTH_REPEATING
        && let Some(Failure { kind: FailureKind::WrongValue, message }) = &mut verdict.failure
    {
        let unsaved = Start { save_buffers: None, ..start.clone() };
        match run_once(&unsaved, Attempt::Cleared, body).0.failure {
            None => *message = report::needs_zeros(message, output),
            Some(worse) if ends_device(&worse) => verdict.failure = Some(worse),
            Some(_) => {}
        }
    }
    verdict
}

/// Whether the device is unfit for further cases.
pub(super) fn ends_device(failure: &Failure) -> bool {
    matches!(failure.kind, FailureKind::DeviceLost | FailureKind::OutOfMemory)
}

fn run_once(start: &Start, attempt: Attempt, body: &dyn Fn(&Gpu)) -> (Verdict, Arc<Scope>) {
    let (context, scope) = (&start.device.context, Arc::new(Scope::new(start, attempt)));
    context.listen();
    let ended = panics::catch(|| {
        body(&Gpu { scope: Arc::clone(&scope) });
        context.or_fail(scope.finish(), None);
    });
    let settled = panics::catch(|| scope.settle());
    let panicked = ended.and(settled).err().map(|message| failure(FailureKind::Test, message));
    let reported = context.take_failure();
    // A lost device explains whatever else went wrong, unless memory ran out first.
    let failure = match reported {
        Some(reported) if ends_device(&reported) => Some(reported),
        _ => context.loss().or(reported).or(panicked),
    };
    let notes = std::mem::take(&mut *lock(&scope.notes));
    (Verdict { failure, notes }, scope)
}

impl Scope {
    fn finish(&self) -> Result<(), Failure> {
        self.context.healthy()?;
        self.verify_inputs()?;
        if let Some(slot) = lock(&self.slots).iter().find(|slot| slot.is_unchecked()) {
            let message = format!(
                "{} was never checked\n  help: compare it with `assert_eq` or `assert_close`, \
                 or make it with `gpu.scratch` or `gpu.scratch_from` if its contents do not matter\n  at {}",
                slot.subject(),
                slot.created,
            );
            return Err(failure(FailureKind::Test, message));
        }
        if !self.checked.load(Relaxed) {
            let message = "the test checked nothing\n  help: call `assert_eq` or `assert_close` on \
                           a buffer that is not empty, or give your own verdict to `gpu.check`";
            return Err(failure(FailureKind::Test, message));
        }
        Ok(())
    }

    /// Leaves the device idle, whether or not the test passed.
    fn settle(&self) {
        self.context.listen();
        if self.unflushed.load(Relaxed) || self.exposed.load(Relaxed) {
            self.context.queue.submit([]);
        }
        self.context.wait(None);
        let slots = std::mem::take(&mut *lock(&self.slots));
        let saved = slots.iter().try_for_each(|slot| {
            slot.uploaded().map_or(Ok(()), |values| self.save(slot, "input", values))
        });
        saved.unwrap_or_else(|failure| self.context.fail(failure, None));
    }
}
