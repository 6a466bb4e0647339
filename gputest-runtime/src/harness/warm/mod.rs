//! Warm workers: all of the harness that needs Unix. Other systems get `absent.rs`.
//!
//! nextest starts a *client* for each case. It hands the job to the *supervisor* of its suite and
//! physical device, which the first such client started. The supervisor keeps the *workers*, which keep
//! the GPU open. Only a worker runs a driver or a test, so the supervisor is always able to kill it,
//! say how it died, and start another.

mod arrivals;
mod child;
mod client;
mod leftovers;
mod log_rerun;
mod manager;
mod output;
mod policy;
mod pool;
mod processes;
mod seating;
mod shader_cache;
mod supervisor;
mod trials;
mod wire;
mod worker;

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::error::HarnessError;
use super::job::{Job, JobResult};
use super::{FAILED, ModulePaths};
use manager::WorkerManager;
pub use processes::{end_with_nextest, this_binary};

/// Makes the binary a supervisor. Its socket's path and nextest's process id follow.
const SUPERVISOR_FLAG: &str = "--gputest-supervisor";

/// Makes the binary a worker. Its parent's process id follows.
const WORKER_FLAG: &str = "--gputest-worker";

/// Set to run cases in the process that was started for them, where a debugger can see them.
const IN_PROCESS_VARIABLE: &str = "GPUTEST_IN_PROCESS";

/// Serves as a supervisor, a worker or a search's, until that ends. `None` if the arguments ask
/// for none of those.
pub fn run_if_supervisor_or_worker(
    args: &[OsString],
    modules: ModulePaths,
) -> Option<Result<(), HarnessError>> {
    match args {
        [flag, socket, nextest] if flag == SUPERVISOR_FLAG => {
            Some(supervisor::main(socket, nextest))
        }
        [flag, parent] if flag == WORKER_FLAG => Some(worker::main(modules, parent)),
        [flag] if flag == gputest_metadata::trial::FLAG => Some(trials::main()),
        _ => None,
    }
}

/// Makes this process end soon after the one that started it does.
pub fn end_with_parent() {
    if let Some(parent) = rustix::process::getppid() {
        processes::when_orphaned(parent, || std::process::exit(FAILED.into()));
    }
}

/// Runs `command` in this process's place, so that a debugger stays with it.
pub fn replace_this_process(mut command: Command) -> io::Result<ExitCode> {
    // `exec` returns only if it fails.
    Err(command.exec())
}

/// The means of running a case in another process.
pub struct Workers {
    /// Under plain cargo, each of libtest's threads takes one of these for the length of a case.
    idle: Mutex<Vec<WorkerManager>>,
}

impl Workers {
    /// `None` if cases are to run in this process.
    pub fn new() -> Option<Self> {
        let setting = std::env::var(IN_PROCESS_VARIABLE).unwrap_or_default();
        let is_off = matches!(
            setting.to_lowercase().trim(),
            "" | "0" | "false" | "no" | "off"
        );
        if !is_off {
            return None;
        }
        Some(Self {
            idle: Mutex::default(),
        })
    }

    /// Hands the job to its supervisor, and ends as the case did.
    pub fn run_as_client(self, job: &Job) -> Result<ExitCode, HarnessError> {
        client::main(job)
    }

    /// Runs the job in a worker of this process's own.
    pub fn run(&self, job: &Job, on_output: &mut dyn FnMut(&str)) -> io::Result<JobResult> {
        let mut manager = self.idle().pop().unwrap_or_default();
        let end = manager.run(job, None, on_output)?;
        self.idle().push(manager);
        Ok(end.result)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<WorkerManager>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
