//! The process that keeps a device open and runs case after case.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::panic;
use std::sync::Arc;

use gputest_metadata::warning::Warning;
use rustix::process::{self, Signal};

use super::family;
use super::leftovers::{Before, Leftover};
use super::wire::{self, FromWorker, ToWorker};
use crate::harness::job::{Attempt, Job};
use crate::harness::runner::Runner;
use crate::harness::{HarnessError, Scopes};

const LATE_CHECKS: &str = "the test ended before a thread that still holds its buffers or kernels, \
     so no check in that thread counts\n  help: join the thread, or use `std::thread::scope`";

type PanicHook = Arc<dyn Fn(&panic::PanicHookInfo<'_>) + Send + Sync>;

pub fn work(scopes: Scopes, parent: &OsStr) -> Result<(), HarnessError> {
    let socket = UnixStream::from(wire::take_inherited_socket()?);
    // This copy stays open until the process ends, which is how the parent learns that it has.
    std::mem::forget(socket.try_clone()?);
    // A parent that was killed cannot end a worker that hangs.
    family::when_orphaned(family::parse_id(parent)?, end_with_children);

    let mut runner = Runner::new(scopes)?;
    let mut panic_hook = None;
    loop {
        match wire::receive(&socket) {
            Ok(ToWorker::Run(job)) if runner.would_mix_devices(&job) => {
                wire::send(&socket, &FromWorker::Declined)?;
            }
            Ok(ToWorker::Run(job)) => run(&mut runner, &job, &socket, &mut panic_hook)?,
            Ok(ToWorker::Exit) => return Ok(()),
            Err(cause) => {
                end_with_children();
                return Err(cause.into());
            }
        }
    }
}

fn run(
    runner: &mut Runner,
    job: &Job,
    socket: &UnixStream,
    panic_hook: &mut Option<PanicHook>,
) -> io::Result<()> {
    let mut before = None;
    let Attempt { mut outcome, .. } = runner.run(job, |expectation| {
        // Reports of panics come from a hook, which an earlier test may have replaced.
        let ours = Arc::clone(panic_hook.get_or_insert_with(|| panic::take_hook().into()));
        panic::set_hook(Box::new(move |info| ours(info)));
        before = Some(Before::now());
        wire::send(
            socket,
            &FromWorker::Starting(Box::new(expectation.cloned())),
        )
        .ok();
    });
    let mut leftover = before.and_then(|before| before.leftover());
    if runner.is_spent() {
        if leftover == Some(Leftover::Thread) {
            runner.warn(&mut outcome, Warning::new("leftover-thread", LATE_CHECKS));
        }
        leftover.get_or_insert(Leftover::Device);
    }
    outcome.notes.extend(leftover.map(Leftover::note));
    flush_output()?;
    let retire = leftover.is_some();
    wire::send(
        socket,
        &FromWorker::Finished {
            outcome: Box::new(outcome),
            retire,
        },
    )
}

/// Also ends the processes that tests have started.
fn end_with_children() {
    process::kill_current_process_group(Signal::KILL).ok();
}

/// Drivers print through C's stdio, which has buffers of its own.
#[expect(unsafe_code, reason = "Rust has no safe way to flush C's streams")]
fn flush_output() -> io::Result<()> {
    // SAFETY: with a null stream, `fflush` flushes every output stream, under the C library's locks.
    unsafe { libc::fflush(std::ptr::null_mut()) };
    io::stdout().flush()
}
