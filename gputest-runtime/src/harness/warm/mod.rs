//! Warm workers: all of the harness that needs Unix. Other systems get `absent.rs`.
//!
//! nextest starts a *client* for each case. It hands the job to the *supervisor* of its slot and
//! device, which the slot's first client started. The supervisor keeps one *worker*, which keeps
//! the GPU open. Only the worker runs a driver or a test, so the supervisor is always able to kill
//! it, say how it died, and start another.

mod client;
mod slot;
mod supervisor;
mod wire;
mod worker;

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};

use gputest_metadata::config::Expectation;
use gputest_metadata::outcome::Outcome;

use super::job::Job;
use super::{HarnessError, Scopes};
use slot::Slot;

/// Makes the binary a supervisor. Its socket's path and nextest's process id follow.
const SUPERVISOR_FLAG: &str = "--gputest-supervisor";

/// Makes the binary a worker.
const WORKER_FLAG: &str = "--gputest-worker";

/// Set to run cases in the process that was started for them, where a debugger can see them.
const IN_PROCESS_VARIABLE: &str = "GPUTEST_IN_PROCESS";

/// Is a supervisor or a worker until that ends, if the arguments say so.
pub fn play_part(args: &[OsString], scopes: Scopes) -> Option<Result<(), HarnessError>> {
    match args {
        [flag, socket, nextest] if flag == SUPERVISOR_FLAG => {
            Some(supervisor::supervise(socket, nextest))
        }
        [flag] if flag == WORKER_FLAG => Some(worker::work(scopes)),
        _ => None,
    }
}

/// The means of running a case in another process.
pub struct Workers {
    idle: Mutex<Vec<Slot>>,
}

impl Workers {
    /// `None` if cases are to run in this process.
    pub fn new() -> Option<Self> {
        let in_process = std::env::var_os(IN_PROCESS_VARIABLE).is_some_and(|set| !set.is_empty());
        (!in_process).then(|| Self { idle: Mutex::default() })
    }

    /// Hands the job to the supervisor of this process's slot in nextest, and ends as the case did.
    pub fn run_as_client(self, job: &Job) -> Result<ExitCode, HarnessError> {
        client::run(job)
    }

    /// Runs the job in a worker of this process's own. Also returns all that the case printed.
    pub fn run(
        &self,
        job: &Job,
        on_output: &mut dyn FnMut(&str),
    ) -> io::Result<(Outcome, Option<Expectation>, String)> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let mut slot = idle().pop().unwrap_or_default();
        let ending = slot.run(job, None, on_output)?;
        idle().push(slot);
        Ok((ending.outcome, ending.expectation, ending.output))
    }
}
