//! Running a test's body as often as its verdict needs, with the checks that end every run.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use gputest_metadata::diagnostic::{Diagnostic, Label, Relation};
use gputest_metadata::outcome::{Failure, FailureKind};

use super::case::Gpu;
use super::context::{failure, lock};
use super::loops::{Cut, LoopWatch};
use super::panics;
use super::scope::{Attempt, Scope, Start};
use super::warning::{Warning, Warnings};
use crate::diagnose;

/// A longer case is not run again only for a better report, lest its failure become a timeout.
const WORTH_REPEATING: Duration = Duration::from_secs(2);

/// How many other sets of random data a weak check of a few values is tried on.
const MOST_OTHER_DATA: u64 = 8;

/// How long a thread that still holds a case's buffers may take to finish, once the body has.
const GRACE: Duration = Duration::from_secs(1);

pub(super) struct Verdict {
    pub failure: Option<Failure>,
    pub notes: Vec<String>,
    pub warnings: Warnings,
    /// Whether a shader with a loop was dispatched.
    pub ran_a_loop: bool,
    pub drew_data: bool,
    /// Whether the test has had the raw device or queue.
    pub exposed: bool,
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
        && let Some(Failure {
            kind: FailureKind::WrongValue,
            diagnostic,
            ..
        }) = &mut verdict.failure
    {
        let unsaved = Start {
            save_buffers: None,
            ..start.clone()
        };
        match run_once(&unsaved, Attempt::Cleared, body).0.failure {
            None => diagnose::note_needs_zeros(diagnostic, output),
            Some(worse) if ends_device(&worse) => verdict.failure = Some(worse),
            Some(_) => {}
        }
    }
    verdict
}

/// Whether the device is unfit for further cases.
pub(super) fn ends_device(failure: &Failure) -> bool {
    matches!(
        failure.kind,
        FailureKind::DeviceLost | FailureKind::OutOfMemory
    )
}

/// One result of a smooth function can lie within its tolerance of zero by chance. The pass then
/// stands without a warning if the case also passes on other data, for which zero would not do. A
/// kernel that writes zeros cannot pass that.
pub(super) fn rule_out_chance(start: &Start, verdict: &mut Verdict, body: &dyn Fn(&Gpu)) {
    let began = Instant::now();
    for number in 0..MOST_OTHER_DATA {
        let is_in_doubt =
            verdict.failure.is_none() && !verdict.warnings.perhaps_chance().is_empty();
        if !is_in_doubt || !verdict.drew_data || began.elapsed() > WORTH_REPEATING {
            return;
        }
        let rng = start.rng.other(number);
        let other = run(
            &Start {
                rng,
                save_buffers: None,
                ..start.clone()
            },
            body,
        );
        if let Some(failure) = other.failure {
            // No seed would repeat it, so it is not made the case's failure.
            let first_line = &failure.diagnostic.headline;
            let message = format!("on other random data, the case fails: {first_line}");
            verdict.warnings.raise(Warning::WeakCheck, message);
            return;
        }
        verdict.warnings.settle_chance(&other.warnings);
    }
}

/// Runs `body` again to learn whether the driver cuts one of its loops short.
pub(super) fn find_cut_loop(start: &Start, verdict: &Verdict, body: &dyn Fn(&Gpu)) -> Option<Cut> {
    let context = &start.device.context;
    if !context.cuts_loops || !verdict.ran_a_loop {
        return None;
    }
    let watch = Arc::new(LoopWatch::default());
    let watched = Start {
        loop_watch: Some(Arc::clone(&watch)),
        save_buffers: None,
        // One that nothing is submitted to, so that `is_sanitizing` gives what it gave before.
        sanitizer: start.sanitizer.as_ref().map(|_| Arc::default()),
        ..start.clone()
    };
    run_once(&watched, Attempt::First, body);
    panics::catch(|| watch.first_cut(context)).ok()?.ok()?
}

/// Where the driver cut a loop short, says so before the failure that may be only its effect.
pub(super) fn blame_cut_loop(start: &Start, verdict: &mut Verdict, body: &dyn Fn(&Gpu)) {
    // A test's own `assert!` on wrong results is a failure of the kind `Test`.
    let kind = match verdict.failure.as_ref().map(|failure| failure.kind) {
        Some(FailureKind::WrongValue) => FailureKind::LoopCut,
        Some(FailureKind::Test) => FailureKind::Test,
        _ => return,
    };
    if let Some(cut) = find_cut_loop(start, verdict, body)
        && let Some(failure) = &mut verdict.failure
    {
        failure.kind = kind;
        let cause = Diagnostic::new(cut.headline()).help("the kernel may well be right: run this case on a GPU, or spread the work over more invocations. If no loop should be that long, one is endless").at(cut.at);
        let effect = std::mem::replace(&mut failure.diagnostic, cause);
        failure.diagnostic.relate(Relation::AfterCutLoop, effect);
    } else if start.device.context.cuts_loops
        && verdict.exposed
        && let Some(Failure {
            kind: FailureKind::WrongValue,
            diagnostic,
            ..
        }) = &mut verdict.failure
    {
        diagnostic.push(
            Label::Note,
            "this driver ends an invocation's loops after 65,535 rounds in all, \
                     which cannot be seen in a library's own pipelines",
        );
    }
}

/// Runs `body` with all the default checks.
pub(super) fn run_once(
    start: &Start,
    attempt: Attempt,
    body: &dyn Fn(&Gpu),
) -> (Verdict, Arc<Scope>) {
    let context = &start.device.context;
    let scope = Arc::new(Scope::new(start, attempt));
    context.listen_for_loss();
    let (ended, scoped) = context.in_error_scopes(|| {
        let ended = panics::catch(|| {
            body(&Gpu {
                scope: Arc::clone(&scope),
            });
            wait_for_handles(&scope);
            context.or_fail(scope.finish(), None);
        });
        let settled = panics::catch(|| scope.settle());
        ended.and(settled)
    });
    note_what_escaped(&scope, scoped.is_err());

    let panicked = ended.err().map(|message| {
        let poisons = [
            "PoisonError",
            "poisoned lock: another task",
            "has previously been poisoned",
        ];
        let met_poisoned_lock = poisons.iter().any(|poison| message.contains(poison));
        Failure {
            met_poisoned_lock,
            ..failure(FailureKind::Test, message)
        }
    });
    let scoped = scoped.ok().flatten();
    let reported = context.take_failure();
    // A lost device explains whatever else went wrong, unless memory ran out first. Otherwise an
    // error in the test's own calls of wgpu does, since the body went on after it.
    let fatal = [&scoped, &reported]
        .into_iter()
        .flatten()
        .find(|it| ends_device(it))
        .cloned();
    let verdict = Verdict {
        failure: fatal
            .or(context.loss())
            .or(scoped)
            .or(reported)
            .or(panicked),
        notes: std::mem::take(&mut *lock(&scope.notes)),
        warnings: std::mem::take(&mut *lock(&scope.warnings)),
        ran_a_loop: scope.ran_a_loop.load(Relaxed),
        drew_data: scope.drew_data.load(Relaxed),
        exposed: scope.exposed.load(Relaxed),
    };
    (verdict, scope)
}

/// Whether a buffer or kernel of the run is still held, now that its body has ended.
fn has_handles(scope: &Arc<Scope>) -> bool {
    Arc::strong_count(scope) > 1
}

/// A thread that was not joined may be about to check a buffer, and its verdict is this case's.
fn wait_for_handles(scope: &Arc<Scope>) {
    let began = Instant::now();
    while has_handles(scope) && began.elapsed() < GRACE {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Warns of all that could have failed the case unseen, and keeps it from the next case.
fn note_what_escaped(scope: &Arc<Scope>, left_a_scope_open: bool) {
    if left_a_scope_open {
        scope.context.is_spoiled.store(true, Relaxed);
        let message = "an error scope was left open, and wgpu's errors were lost in it\n  \
                       help: call `pop` on every scope that the test or its library pushes";
        scope.warn(Warning::Escaped, message.to_owned());
    }
    if has_handles(scope) {
        scope.context.is_spoiled.store(true, Relaxed);
        let message = "a buffer or kernel outlives the case, so a check of it would come too late\n  \
                       help: join the threads that the test starts, and keep no buffer in a `static`";
        scope.warn(Warning::Escaped, message.to_owned());
    }
    if let Some(panic) = panics::take_from_elsewhere() {
        let message = format!(
            "another thread panicked, and the test went on\n  \
             help: unwrap the result of `join`, or use `std::thread::scope`\n{panic}"
        );
        scope.warn(Warning::Escaped, message);
    }
}

impl Scope {
    fn finish(&self) -> Result<(), Failure> {
        self.context.healthy()?;
        self.verify_inputs()?;
        if let Some(slot) = lock(&self.slots)
            .iter()
            .find(|slot| self.is_due_a_check(slot))
        {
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
        self.audit_all()
    }

    /// Leaves the device idle, whether or not the test passed.
    fn settle(&self) {
        self.context.listen_for_loss();
        self.context.join_restorers();
        if self.unflushed.load(Relaxed) {
            self.context.queue.submit([]);
        }
        if self.exposed.load(Relaxed) {
            self.context.was_exposed.store(true, Relaxed);
            // A library may have taken the news of a lost device for itself, in its own callback.
            let earlier = self.context.take_failure();
            if self.context.require_life().is_err() {
                self.context.declare_lost("it no longer takes commands");
            }
            if let Some(failure) = earlier {
                self.context.keep_failure(failure);
            }
        }
        self.context.wait(None);
        let slots = std::mem::take(&mut *lock(&self.slots));
        let saved = slots.iter().try_for_each(|slot| {
            slot.uploaded()
                .map_or(Ok(()), |values| self.save(slot, "input", values))
        });
        saved.unwrap_or_else(|failure| self.context.fail(failure, None));
    }
}
