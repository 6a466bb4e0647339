//! Running a test's body once, with the checks that end every run.

use std::sync::Arc;
use std::time::{Duration, Instant};

use gputest_metadata::diagnostic::{Diagnostic, Label, Relation};
use gputest_metadata::outcome::{Failure, FailureKind};
use gputest_metadata::timing::Timing;

use super::any::{Activity, AnyRun};
use super::setup::{Attempt, Setup};
use super::state::Run;
use super::wrong_element::WrongElement;
use crate::device::{self, Context, ErrorScopes, ends_device};
use crate::ledger::{Ledger, PoisonMatches, Warning, Warnings};
use crate::support::panics::{self, Panic};

/// How long a thread that still holds a case's buffers may take to finish, once the body has.
const TIME_FOR_THREADS: Duration = Duration::from_secs(1);

/// A test's own code. It may be called several times, and must do the same each time.
pub(crate) type Body<'a> = &'a dyn Fn(&Arc<Run>);

/// How one run of a body ended.
pub(super) struct Ending {
    /// `None` if it passed.
    pub failure: Option<Failure>,
    pub warnings: Warnings,
    pub activity: Activity,
    /// The scalars that passed their checks with the very bits of the poison.
    pub poison_matches: PoisonMatches,
    pub wrong_element: Option<WrongElement>,
    /// In the run that `perf` times, what was measured, whether or not the run went on to pass.
    pub timing: Option<Timing>,
}

impl Ending {
    pub fn failure_kind(&self) -> Option<FailureKind> {
        self.failure.as_ref().map(|failure| failure.kind)
    }

    /// Whether it has left the device unfit for any other run.
    pub fn ended_the_device(&self) -> bool {
        self.failure.as_ref().is_some_and(ends_device)
    }
}

/// Runs `body` with all the default checks, and leaves the device idle. It never unwinds.
pub(super) fn run_once(setup: &Setup, attempt: Attempt, body: Body<'_>) -> Ending {
    let run = Arc::new(Run::new(setup, attempt));
    let context = run.context();
    context.listen_for_loss();

    // The body of `must_fail` is a run within another.
    let outer_passes = run
        .device()
        .proxies
        .replace_passes(run.setup.passes.clone());
    let scopes = ErrorScopes::open(&context.device);
    let bytes_before = setup.bytes_so_far();
    let ran = panics::catch(|| {
        body(&run);
        wait_for_handles(&run);
        // The failure that the body has caught will have left results unchecked.
        if context.has_raised() {
            return;
        }
        let checked = context
            .check_health()
            .and_then(|()| run.buffers.check_at_end());
        context.or_fail(checked, None);
    });
    let wrong_element = WrongElement::find(&run.buffers, &run.downloads);
    let cleaned_up = panics::catch(|| clean_up(&run));
    run.device().proxies.replace_passes(outer_passes);
    let scoped_error = match scopes.close() {
        Ok(error) => error,
        Err(_) => {
            warn_of_open_scope(&run);
            None
        }
    };
    if has_handles(&run) {
        // A late check would fail whichever case then had the device.
        context.spoil();
        warn_of_kept_handles(run.ledger());
    }
    warn_of_unseen_panic(run.ledger());

    let own_failure = choose_failure(context, scoped_error, ran.and(cleaned_up).err());
    let failure = with_assertions(&run, own_failure);
    if failure.is_some() {
        // The failure may have left any cached value half changed. What dropping those sets off
        // is of no interest, and must not reach the next case.
        run.device().cache.clear();
        context.take_failure();
        context.take_raised();
    }
    let warnings = std::mem::take(&mut *run.ledger().audit.warnings());
    let mut activity = std::mem::take(&mut *run.activity());
    activity.bytes = setup.bytes_so_far() - bytes_before + run.ledger().inspected_bytes();
    let poison_matches = run.ledger().poisoning.take_matches();
    let timing = run
        .stopwatch()
        .measurement()
        .map(|measurement| measurement.timing);
    Ending {
        failure,
        warnings,
        activity,
        poison_matches,
        wrong_element,
        timing,
    }
}

/// Reads what the run's shaders have printed. An assertion that has failed in one comes before the
/// failure of the test's `own` checks, which it may explain.
fn with_assertions(run: &Run, own: Option<Failure>) -> Option<Failure> {
    let Some(printer) = run.printer() else {
        return own;
    };
    if own.as_ref().is_some_and(ends_device) {
        return own;
    }
    let mut printed = Vec::new();
    let verdict = printer.finish(&run.device().readback, &mut printed);
    run.activity().printed = printed;
    let Err(mut failure) = verdict else {
        return own;
    };
    if let Some(own) = own {
        failure
            .diagnostic
            .relate(Relation::OwnChecks, own.diagnostic);
    }
    Some(failure)
}

/// Of all that went wrong in a run, the failure that explains the others.
fn choose_failure(
    context: &Context,
    scoped_error: Option<Failure>,
    panic: Option<Panic>,
) -> Option<Failure> {
    let raised = with_later_panic(context.take_raised(), panic.as_ref());
    // An error in the test's own calls of wgpu comes first, since the body went on after it.
    let failures: Vec<Failure> = scoped_error
        .into_iter()
        .chain(raised)
        .chain(context.take_failure())
        .collect();
    // A lost device explains whatever else went wrong, unless memory ran out first.
    if let Some(fatal) = failures.iter().find(|failure| ends_device(failure)) {
        return Some(fatal.clone());
    }
    if let Some(loss) = context.loss() {
        return Some(loss);
    }
    if let Some(first) = failures.into_iter().next() {
        return Some(first);
    }
    panic.as_ref().map(failure_of_panic)
}

/// Adds the `panic` that ended a body to the failure that the body had caught before it.
pub(super) fn with_later_panic(raised: Option<Failure>, panic: Option<&Panic>) -> Option<Failure> {
    let mut failure = raised?;
    // It may tell what the failure does not, as proptest's tells the smallest input.
    if let Some(panic) = panic
        && panic.has_location()
    {
        let note = format!("after that, the test {panic}");
        failure.diagnostic.push(Label::Note, note);
    }
    Some(failure)
}

/// The failure of a body to which nothing happened but a panic.
pub(super) fn failure_of_panic(panic: &Panic) -> Failure {
    let mut failure = Failure::of(FailureKind::Test, panic.diagnostic());
    failure.met_poisoned_lock = panic.is_over_a_poisoned_lock();
    if panic.is_over_a_global_logger() {
        failure.met_global_logger = true;
        failure = failure.help(
            "use `try_init` or its like, since a test's body may run several times in one process",
        );
    }
    if panic.is_for_want_of_tokio() {
        failure = failure.help("make the test an `async fn`, and write `#[gputest(tokio)]`");
    }
    failure
}

/// Whether a buffer or kernel of the run is still held, now that its body has ended.
pub(super) fn has_handles(run: &Arc<impl AnyRun>) -> bool {
    Arc::strong_count(run) > 1
}

/// A thread that was not joined may be about to check a buffer, and its verdict is this case's.
pub(super) fn wait_for_handles(run: &Arc<impl AnyRun>) {
    let began = Instant::now();
    while has_handles(run) && began.elapsed() < TIME_FOR_THREADS {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Leaves the device idle, whether or not the test passed.
fn clean_up(run: &Run) {
    let context = run.context();
    // A library may have replaced either callback.
    context.listen_for_loss();
    context.wait_for_our_handler();
    run.buffers.send_uploads();
    if run.had_the_device() {
        context.note_exposure();
        look_for_hidden_loss(run);
        for error in run.device().proxies.finish_work() {
            warn_of_unread_error(run, &error);
        }
    }
    context.wait(None);
    if let Err(failure) = run.buffers.release_all() {
        context.keep_failure(failure);
    }
}

/// A library may have taken the news of a lost device for itself, in its own callback.
fn look_for_hidden_loss(run: &Run) {
    let context = run.context();
    // It is set aside, or it would be taken for a failure of this check.
    let earlier = context.take_failure();
    if run.device().readback.check_life().is_err() {
        context.declare_lost("it no longer takes commands");
    }
    if let Some(failure) = earlier {
        context.keep_failure(failure);
    }
}

fn warn_of_unread_error(run: &Run, error: &wgpu::Error) {
    let warning = Diagnostic::new("an error scope caught an error, and nobody read it")
        .with(Label::Quote, device::reported(error).to_string())
        .help("await the result of `pop` on every scope that the test or its library pushes");
    run.ledger().audit.warn(Warning::Escaped, warning);
}

fn warn_of_open_scope(run: &Run) {
    // It would swallow the errors of the next case too.
    run.context().spoil();
    let warning =
        Diagnostic::new("an error scope was left open, and wgpu's errors were lost in it")
            .help("call `pop` on every scope that the test or its library pushes");
    run.ledger().audit.warn(Warning::Escaped, warning);
}

pub(super) fn warn_of_kept_handles(ledger: &Ledger) {
    let warning = Diagnostic::new(
        "a buffer or kernel outlives the case, so a check of it would come too late",
    )
    .help("join the threads that the test starts, and keep no buffer in a `static`");
    ledger.audit.warn(Warning::Escaped, warning);
}

/// Warns if another thread could have failed the case with a panic, unseen.
pub(super) fn warn_of_unseen_panic(ledger: &Ledger) {
    if let Some(panic) = panics::take_from_other_thread() {
        let warning = Diagnostic::new("another thread panicked, and the test went on")
            .help("unwrap the result of `join`, or use `std::thread::scope`")
            .with(Label::Quote, panic.to_string());
        ledger.audit.warn(Warning::Escaped, warning);
    }
}
