//! Warm workers: all of the harness that needs Unix. Other systems get `absent.rs`.
//!
//! nextest starts a *client* for each case. It hands the job to the *supervisor* of its slot, which
//! the suite's first client there started. The supervisor keeps one *worker*, which keeps the GPU
//! open. Only the worker runs a driver or a test, so the supervisor is always able to kill it, say
//! how it died, and start another.

mod child;
mod client;
mod family;
mod leftovers;
mod relay;
mod slot;
mod supervisor;
mod wire;
mod worker;

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::sync::{Mutex, PoisonError};

use super::job::{Attempt, Job};
use super::{HarnessError, Scopes};
pub use family::end_with_nextest;
use slot::Slot;

/// Makes the binary a supervisor. Its socket's path and nextest's process id follow.
const SUPERVISOR_FLAG: &str = "--gputest-supervisor";

/// Makes the binary a worker. Its parent's process id follows.
const WORKER_FLAG: &str = "--gputest-worker";

/// Set to run cases in the process that was started for them, where a debugger can see them.
const IN_PROCESS_VARIABLE: &str = "GPUTEST_IN_PROCESS";

/// Is a supervisor or a worker until that ends, if the arguments say so.
pub fn play_part(args: &[OsString], scopes: Scopes) -> Option<Result<(), HarnessError>> {
    match args {
        [flag, socket, nextest] if flag == SUPERVISOR_FLAG => {
            Some(supervisor::supervise(socket, nextest))
        }
        [flag, parent] if flag == WORKER_FLAG => Some(worker::work(scopes, parent)),
        _ => None,
    }
}

/// Makes this process end soon after the one that started it does.
pub fn end_with_parent() {
    if let Some(parent) = rustix::process::getppid() {
        family::when_orphaned(parent, || std::process::exit(super::FAILED.into()));
    }
}

/// Runs `command` in this process's place, so that a debugger stays with it.
pub fn hand_over_to(mut command: Command) -> io::Result<ExitCode> {
    Err(command.exec())
}

/// The means of running a case in another process.
pub struct Workers {
    idle: Mutex<Vec<Slot>>,
}

impl Workers {
    /// `None` if cases are to run in this process.
    pub fn new() -> Option<Self> {
        let setting = std::env::var(IN_PROCESS_VARIABLE)
            .unwrap_or_default()
            .to_lowercase();
        let in_process = !matches!(setting.trim(), "" | "0" | "false" | "no" | "off");
        (!in_process).then(|| Self {
            idle: Mutex::default(),
        })
    }

    /// Hands the job to the supervisor of this process's slot in nextest, and ends as the case did.
    pub fn run_as_client(self, job: &Job) -> Result<ExitCode, HarnessError> {
        client::run(job)
    }

    /// Runs the job in a worker of this process's own.
    pub fn run(&self, job: &Job, on_output: &mut dyn FnMut(&str)) -> io::Result<Attempt> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let mut slot = idle().pop().unwrap_or_default();
        let ending = slot.run(job, None, on_output)?;
        idle().push(slot);
        Ok(ending.attempt)
    }
}
