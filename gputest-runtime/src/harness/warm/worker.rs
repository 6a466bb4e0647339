//! The process that keeps a device open and runs case after case.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::panic;
use std::sync::Arc;

use gputest_metadata::diagnostic::Diagnostic;
use gputest_metadata::trace::Role;
use rustix::process::{self, Signal};
use tracing::debug;

use super::leftovers::{Leftover, ProcessSnapshot};
use super::processes;
use super::wire::{self, FromWorker, ToWorker};
use crate::harness::error::HarnessError;
use crate::harness::job::Job;
use crate::harness::runner::Runner;
use crate::harness::{ModulePaths, traces};

type PanicHook = Arc<dyn Fn(&panic::PanicHookInfo<'_>) + Send + Sync>;

/// Runs the jobs that the process `parent` sends, until it says to stop or dies.
pub fn main(modules: ModulePaths, parent: &OsStr) -> Result<(), HarnessError> {
    traces::start(Role::Worker);
    let socket = UnixStream::from(wire::take_inherited_socket()?);
    // This copy stays open until the process ends, which is how the parent learns that it has.
    std::mem::forget(socket.try_clone()?);
    // A parent that was killed cannot end a worker that hangs.
    processes::when_orphaned(processes::parse_id(parent)?, end_with_children);

    let mut runner = Runner::new(modules)?;
    let mut first_panic_hook = None;
    loop {
        match wire::receive(&socket) {
            Ok(ToWorker::Run(job)) => {
                let reply = run_job(&mut runner, &job, &socket, &mut first_panic_hook)?;
                wire::send(&socket, &reply)?;
            }
            Ok(ToWorker::Exit) => {
                debug!("exiting, as the parent asks");
                return Ok(());
            }
            Err(cause) => {
                debug!(%cause, "exiting, because the parent has gone");
                end_with_children();
                return Err(cause.into());
            }
        }
    }
}

/// Runs one job, and returns the last message about it.
fn run_job(
    runner: &mut Runner,
    job: &Job,
    socket: &UnixStream,
    first_panic_hook: &mut Option<PanicHook>,
) -> io::Result<FromWorker> {
    if job.must_not_open
        && let Some(device) = runner.device_to_open(job)
    {
        debug!(test = %job.test_name(), "handing the job back, since its device is not open");
        return Ok(FromWorker::Lacks(device));
    }
    if runner.would_mix_devices(job) {
        debug!(test = %job.test_name(), "declining the job: a static may hold another device's objects");
        return Ok(FromWorker::Declined);
    }

    // It is taken with the device open, so that what a driver does as it loads is not the case's.
    let mut snapshot = None;
    let result = runner.run(job, |expectation, devices| {
        restore_panic_hook(first_panic_hook);
        snapshot = Some(ProcessSnapshot::take());
        let starting = FromWorker::Starting {
            expectation: Box::new(expectation.cloned()),
            devices,
        };
        wire::send(socket, &starting).ok();
    });
    let mut outcome = result.outcome;

    let mut leftover = snapshot.and_then(|snapshot| snapshot.find_leftover());
    if runner.is_spent() {
        match leftover {
            Some(Leftover::Thread) => {
                runner.warn(&mut outcome, "leftover-thread", late_checks_warning());
            }
            Some(_) => {}
            None => leftover = Some(Leftover::Device),
        }
    }
    if let Some(leftover) = leftover {
        debug!(?leftover, "asking to be replaced");
        outcome.notes.push(leftover.note());
    }

    // The parent stops reading the case's output when it has the outcome.
    flush_output()?;
    Ok(FromWorker::Finished {
        outcome: Box::new(outcome),
        has_leftovers: leftover.is_some(),
    })
}

/// Installs the panic hook that the worker's first case found. Reports of panics come from a hook,
/// which an earlier test may have replaced.
fn restore_panic_hook(first_hook: &mut Option<PanicHook>) {
    let hook = first_hook.get_or_insert_with(|| panic::take_hook().into());
    let hook = Arc::clone(hook);
    panic::set_hook(Box::new(move |info| hook(info)));
}

fn late_checks_warning() -> Diagnostic {
    Diagnostic::new(
        "the test ended before a thread that still holds its buffers or kernels, so no check in \
         that thread counts",
    )
    .help("join the thread, or use `std::thread::scope`")
}

/// Kills this process, and those that its tests have started.
fn end_with_children() {
    process::kill_current_process_group(Signal::KILL).ok();
}

/// Flushes Rust's stdout, and also C's streams, through which drivers print.
#[expect(unsafe_code, reason = "Rust has no safe way to flush C's streams")]
fn flush_output() -> io::Result<()> {
    // SAFETY: with a null stream, `fflush` flushes every output stream, under the C library's locks.
    unsafe { libc::fflush(std::ptr::null_mut()) };
    io::stdout().flush()
}
