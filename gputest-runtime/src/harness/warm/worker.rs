//! The process that keeps a device open and runs case after case.

use std::io::{self, Write};
use std::os::unix::net::UnixStream;

use rustix::event::{PollFd, PollFlags};
use rustix::process::{self, Signal};

use super::wire::{self, FromWorker};
use crate::harness::job::Job;
use crate::harness::runner::Runner;
use crate::harness::{HarnessError, Scopes};

pub fn work(scopes: Scopes) -> Result<(), HarnessError> {
    let socket = UnixStream::from(wire::take_inherited_socket()?);
    // This copy stays open until the process ends, which is how the parent learns that it has.
    let lifeline = socket.try_clone()?;
    std::thread::spawn(move || die_with_parent(&lifeline));

    let mut runner = Runner::new(scopes)?;
    while let Ok(job) = wire::receive::<Job>(&socket) {
        let (outcome, _) = runner.run(&job, |expectation| {
            wire::send(&socket, &FromWorker::Starting(Box::new(expectation.cloned()))).ok();
        });
        flush_output()?;
        wire::send(&socket, &FromWorker::Finished(Box::new(outcome)))?;
    }
    Ok(())
}

/// A parent that was killed cannot end a worker that hangs.
fn die_with_parent(socket: &UnixStream) {
    // With no events asked for, only a closed socket ends the wait.
    let mut polled = [PollFd::new(socket, PollFlags::empty())];
    if rustix::io::retry_on_intr(|| rustix::event::poll(&mut polled, None)).is_ok() {
        process::kill_current_process_group(Signal::KILL).ok();
    }
}

/// Drivers print through C's stdio, which has buffers of its own.
#[expect(unsafe_code, reason = "Rust has no safe way to flush C's streams")]
fn flush_output() -> io::Result<()> {
    // SAFETY: with a null stream, `fflush` flushes every output stream, under the C library's locks.
    unsafe { libc::fflush(std::ptr::null_mut()) };
    io::stdout().flush()
}
