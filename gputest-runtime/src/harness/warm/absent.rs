//! Stands in for `mod.rs` on systems without Unix, where a case runs in the process that was
//! started for it.

use std::ffi::OsString;
use std::io;
use std::process::{Command, ExitCode};

use super::error::HarnessError;
use super::job::{Job, JobResult};
use super::{FAILED, ModulePaths};

pub fn run_if_supervisor_or_worker(
    args: &[OsString],
    _: ModulePaths,
) -> Option<Result<(), HarnessError>> {
    if args == [gputest_metadata::trial::FLAG] {
        let reason =
            "`fuzz`, `shrink` and `--watch` need warm workers, which only Unix systems have";
        return Some(Err(
            io::Error::new(io::ErrorKind::Unsupported, reason).into()
        ));
    }
    None
}

pub fn end_with_parent() {}

pub fn end_with_nextest() {}

/// A command that starts this binary again.
pub fn this_binary() -> io::Result<Command> {
    Ok(Command::new(std::env::current_exe()?))
}

/// Runs `command`, and gives the code with which this process is to end as it did.
pub fn replace_this_process(mut command: Command) -> io::Result<ExitCode> {
    if command.status()?.success() {
        Ok(ExitCode::SUCCESS)
    } else {
        Ok(ExitCode::from(FAILED))
    }
}

/// This type has no values, so the compiler knows that its methods are never called.
pub enum Workers {}

impl Workers {
    pub fn new() -> Option<Self> {
        None
    }

    pub fn run_as_client(self, _: &Job) -> Result<ExitCode, HarnessError> {
        match self {}
    }

    pub fn run(&self, _: &Job, _: &mut dyn FnMut(&str)) -> io::Result<JobResult> {
        match *self {}
    }
}
