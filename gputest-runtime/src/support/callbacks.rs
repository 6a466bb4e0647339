//! Holding a library's callbacks back while one of its submissions is only partly made.
//!
//! wgpu calls back from within any submission or wait, on the thread that makes it. A callback may
//! use the queue, and must not come between two pieces of what the library submitted as one.

use std::cell::RefCell;

type Callback = Box<dyn FnOnce()>;

thread_local! {
    /// `None` unless this thread is within [`hold`].
    static HELD: RefCell<Option<Vec<Callback>>> = const { RefCell::new(None) };
}

/// Ends the holding even if the work unwinds.
struct Holding;

impl Drop for Holding {
    fn drop(&mut self) {
        for callback in HELD.take().unwrap_or_default() {
            callback();
        }
    }
}

/// Does `work`, and then calls the callbacks that came due on this thread meanwhile.
pub(crate) fn hold<T>(work: impl FnOnce() -> T) -> T {
    if HELD.with_borrow(Option::is_some) {
        return work();
    }
    HELD.set(Some(Vec::new()));
    let _holding = Holding;
    work()
}

/// Calls `callback` now, unless this thread holds callbacks back.
pub(crate) fn call(callback: impl FnOnce() + 'static) {
    // A device that a thread's own storage keeps may call back after this has been destroyed.
    let is_held = HELD.try_with(|held| held.borrow().is_some());
    if is_held == Ok(true) {
        HELD.with_borrow_mut(|held| held.get_or_insert_default().push(Box::new(callback)));
    } else {
        callback();
    }
}
