//! Turns a panic inside a case into text for its report, in place of printing it.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, Once, PoisonError};

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static MESSAGE: Cell<Option<String>> = const { Cell::new(None) };
}

/// The first panic of a thread that is not running a case, since it was last asked for.
static ELSEWHERE: Mutex<Option<String>> = Mutex::new(None);

/// Takes the message and location of a panic that another thread has had.
pub(super) fn take_from_elsewhere() -> Option<String> {
    ELSEWHERE
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .take()
}

/// Runs `body`, and gives the message and location of its panic. Panics elsewhere print as usual.
pub(super) fn catch<T>(body: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !CATCHING.get() {
                // A thread with a name may be a service that an earlier case started. One without
                // is this case's, since a worker ends with a case that leaves such a thread at work.
                if std::thread::current().name().is_none() {
                    let mut elsewhere = ELSEWHERE.lock().unwrap_or_else(PoisonError::into_inner);
                    elsewhere.get_or_insert_with(|| info.to_string());
                }
                return usual(info);
            }
            let (mut message, backtrace) = (info.to_string(), Backtrace::capture());
            if backtrace.status() == BacktraceStatus::Captured {
                message += &format!("\n{backtrace}");
            }
            MESSAGE.set(Some(message));
        }));
    });
    let outer = CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(body));
    CATCHING.set(outer);
    let message = MESSAGE.take();
    result.map_err(|payload| {
        // A panic that was passed on from another thread has not been through the hook here.
        let passed_on = payload.downcast_ref::<String>().map(String::as_str);
        let passed_on = passed_on.or(payload.downcast_ref::<&str>().copied());
        message.unwrap_or_else(|| format!("panicked: {}", passed_on.unwrap_or("no message")))
    })
}
