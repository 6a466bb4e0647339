//! Stands in for `mod.rs` on systems without Unix, where a case runs in the process that was
//! started for it.

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

use gputest_metadata::config::Expectation;
use gputest_metadata::outcome::Outcome;

use super::job::Job;
use super::{HarnessError, Scopes};

pub fn play_part(_: &[OsString], _: Scopes) -> Option<Result<(), HarnessError>> {
    None
}

pub enum Workers {}

impl Workers {
    pub fn new() -> Option<Self> {
        None
    }

    pub fn run_as_client(self, _: &Job) -> Result<ExitCode, HarnessError> {
        match self {}
    }

    pub fn run(
        &self,
        _: &Job,
        _: &mut dyn FnMut(&str),
    ) -> io::Result<(Outcome, Option<Expectation>, String)> {
        match *self {}
    }
}
