//! Keeps a panic inside a case for its report, in place of printing it.

use std::any::Any;
use std::backtrace::{Backtrace, BacktraceStatus};
use std::cell::Cell;
use std::fmt;
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, Once};

use gputest_metadata::diagnostic::{Diagnostic, Label};

use super::lock;

/// What the standard library says of a lock, or of a value made once, after a panic inside it. By
/// the time that it is a panic, these words are all that is left of the error.
const POISONED_LOCK_WORDS: [&str; 3] = [
    "PoisonError",
    "poisoned lock: another task",
    "has previously been poisoned",
];

/// What `log` and `tracing` say when a second logger or subscriber is installed in a process.
const GLOBAL_LOGGER_WORDS: [&str; 3] = [
    "SetLoggerError",
    "after the logging system was already initialized",
    "global default trace dispatcher has already been set",
];

/// What tokio says when it is used outside of its runtime.
const NO_TOKIO_WORDS: &str = "must be called from the context of a Tokio";

thread_local! {
    /// Whether this thread is inside [`catch`].
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    /// What the hook has seen of the panic that is unwinding this thread.
    static LATEST: Cell<Option<Panic>> = const { Cell::new(None) };
}

/// How many panics there have been outside [`catch`].
static COUNT_ON_OTHER_THREADS: AtomicUsize = AtomicUsize::new(0);

/// The first of those panics since it was last taken.
static OF_OTHER_THREAD: Mutex<Option<Panic>> = Mutex::new(None);

/// A panic that was caught.
pub(crate) struct Panic {
    message: String,
    location: Option<String>,
    backtrace: Option<String>,
}

impl Panic {
    fn from_hook(info: &PanicHookInfo<'_>) -> Self {
        Self {
            location: info.location().map(ToString::to_string),
            ..Self::from_payload(info.payload())
        }
    }

    fn from_payload(payload: &(dyn Any + Send)) -> Self {
        let message = if let Some(message) = payload.downcast_ref::<String>() {
            message
        } else if let Some(message) = payload.downcast_ref::<&str>() {
            *message
        } else {
            "no message"
        };
        Self {
            message: message.to_owned(),
            location: None,
            backtrace: None,
        }
    }

    /// Whether it came from a lock that an earlier panic had poisoned.
    pub fn is_over_a_poisoned_lock(&self) -> bool {
        POISONED_LOCK_WORDS
            .iter()
            .any(|words| self.message.contains(words))
    }

    /// Whether it came from installing a logger or subscriber in a process that had one.
    pub fn is_over_a_global_logger(&self) -> bool {
        GLOBAL_LOGGER_WORDS
            .iter()
            .any(|words| self.message.contains(words))
    }

    /// Whether it came from using tokio where none of its runtimes was running.
    pub fn is_for_want_of_tokio(&self) -> bool {
        self.message.contains(NO_TOKIO_WORDS)
    }

    /// Whether its place is known, which that of [`unwind_silently`] is not.
    pub fn has_location(&self) -> bool {
        self.location.is_some()
    }

    /// Its report, laid out as the standard library prints one.
    pub fn diagnostic(&self) -> Diagnostic {
        let mut diagnostic = match &self.location {
            Some(location) => Diagnostic::new(format!("panicked at {location}:"))
                .with(Label::Quote, &self.message),
            None => super::headed_by("panicked", &self.message),
        };
        if let Some(backtrace) = &self.backtrace {
            diagnostic.push(Label::Backtrace, backtrace);
        }
        diagnostic
    }
}

impl fmt::Display for Panic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostic().fmt(f)
    }
}

/// How many panics the threads that are not running a case have had so far.
pub(crate) fn count_on_other_threads() -> usize {
    COUNT_ON_OTHER_THREADS.load(SeqCst)
}

/// Takes the first panic of a thread that is not running a case.
pub(crate) fn take_from_other_thread() -> Option<Panic> {
    lock(&OF_OTHER_THREAD).take()
}

/// Runs `body`, and gives its panic. Panics on other threads print as usual.
pub(crate) fn catch<T>(body: impl FnOnce() -> T) -> Result<T, Panic> {
    static HOOK: Once = Once::new();
    HOOK.call_once(install_hook);

    let was_catching = CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(body));
    CATCHING.set(was_catching);
    let seen_by_hook = LATEST.take();
    // A panic that was passed on from another thread has not been through the hook here.
    result.map_err(|payload| seen_by_hook.unwrap_or_else(|| Panic::from_payload(&*payload)))
}

/// Unwinds without a report, for a failure that is kept elsewhere.
pub(crate) fn unwind_silently() -> ! {
    // A panic that the test has caught earlier must not be taken for this one.
    LATEST.take();
    panic::resume_unwind(Box::new("the case failed"))
}

fn install_hook() {
    let usual_hook = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if CATCHING.get() {
            let mut panic = Panic::from_hook(info);
            let backtrace = Backtrace::capture();
            if backtrace.status() == BacktraceStatus::Captured {
                panic.backtrace = Some(backtrace.to_string());
            }
            LATEST.set(Some(panic));
        } else {
            note_other_thread(info);
            usual_hook(info);
        }
    }));
}

fn note_other_thread(info: &PanicHookInfo<'_>) {
    COUNT_ON_OTHER_THREADS.fetch_add(1, SeqCst);
    // Even a service that an earlier case started, such as a cached library's, works for this one.
    lock(&OF_OTHER_THREAD).get_or_insert_with(|| Panic::from_hook(info));
}
