//! Keeping a case's devices going while its `async` code waits.
//!
//! On native platforms wgpu calls back only from a poll of the device, so a future that awaits a
//! buffer's mapping would wait for ever if nobody polled.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::task::Waker;
use std::thread::JoinHandle;
use std::time::Duration;

use super::state::Run;

/// How long finished work may go unnoticed.
const POLL_INTERVAL: Duration = Duration::from_micros(250);

/// Gives the output of `future`, and polls the devices of `run` on the same thread until then.
pub(crate) async fn polling_devices<F: Future>(run: &Run, future: F) -> F::Output {
    let mut future = pin!(future);
    let mut timer = None;
    poll_fn(|task| {
        let progress = future.as_mut().poll(task);
        if progress.is_pending() {
            // A future that never waits, as most of wgpu's do not, costs no thread.
            timer.get_or_insert_with(|| Timer::start(task.waker().clone()));
            poll_devices(run);
        }
        progress
    })
    .await
}

fn poll_devices(run: &Run) {
    // The instance has the case's device, and those that a library has opened from its adapter.
    // Waiting for their work here would hold up the future's own timers.
    run.device().proxies.instance.poll_all(false);
    // After an error, what the future waits for may never come.
    run.context().or_fail(Ok(()), None);
}

/// A thread that wakes a task at every interval until this is dropped. It works with any executor.
struct Timer {
    stop: Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Timer {
    fn start(waker: Waker) -> Self {
        let (stop, stopped) = mpsc::channel();
        let thread = std::thread::spawn(move || {
            while stopped.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                waker.wake_by_ref();
            }
        });
        Self {
            stop,
            thread: Some(thread),
        }
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        self.stop.send(()).ok();
        // A thread that outlived its case would cost the worker its place.
        if let Some(thread) = self.thread.take() {
            thread.join().ok();
        }
    }
}
