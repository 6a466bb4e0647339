//! Stands in for `mod.rs` on systems without Unix, where a case runs in the process that was
//! started for it.

use std::ffi::OsString;
use std::io;
use std::process::{Command, ExitCode};

use super::job::{Attempt, Job};
use super::{FAILED, HarnessError, Scopes};

pub fn play_part(_: &[OsString], _: Scopes) -> Option<Result<(), HarnessError>> {
    None
}

pub fn end_with_parent() {}

pub fn end_with_nextest() {}

/// Runs `command`, and ends as it does.
pub fn hand_over_to(mut command: Command) -> io::Result<ExitCode> {
    Ok(if command.status()?.success() {
        ExitCode::SUCCESS
    } else {
        ExitCode::from(FAILED)
    })
}

pub enum Workers {}

impl Workers {
    pub fn new() -> Option<Self> {
        None
    }

    pub fn run_as_client(self, _: &Job) -> Result<ExitCode, HarnessError> {
        match self {}
    }

    pub fn run(&self, _: &Job, _: &mut dyn FnMut(&str)) -> io::Result<Attempt> {
        match *self {}
    }
}
