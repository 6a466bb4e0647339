//! Telling our test binaries from others without running any, and asking ours.

use std::path::{Path, PathBuf};
use std::process::Command;

use gputest_metadata::device::{Backend, Device};
use gputest_metadata::protocol;
use gputest_metadata::protocol::unrun::Survey;
use gputest_metadata::query::{self, Query};
use serde::de::DeserializeOwned;
use tracing::debug;

use super::launch::Launcher;
use super::{Scope, marks};
use crate::catalog::package_of;
use crate::error::Error;
use crate::interrupt::Scratch;
use crate::nextest::{Build, TestBinary};

/// One suite's executable.
#[derive(Clone, Debug)]
pub struct SuiteBinary {
    /// nextest's binary id: `package::target`.
    pub id: String,
    /// Its major of wgpu, if the packages had to be built apart.
    pub major: Option<u64>,
    binary: TestBinary,
    launcher: Launcher,
    /// The directory for the files of its queries.
    scratch: PathBuf,
    answers_survey: bool,
    /// Whether its runtime knows of trials, coverage, edits and the output of a pass.
    pub serves_trials: bool,
}

impl SuiteBinary {
    /// Runs the suite for its answer to `query`.
    pub fn ask<T: DeserializeOwned>(&self, query: &Query) -> Result<T, Error> {
        query
            .ask(self.command(), &self.scratch)
            .map_err(|cause| Error::Declaration {
                suite: self.id.clone(),
                cause: cause.to_string(),
            })
    }

    /// Finds the adapters of these backends, usable or not, with `variables` added to the environment.
    pub fn probe(&self, backends: &[Backend], variables: &[(&str, String)]) -> Vec<Device> {
        debug!(suite = %self.id, ?backends, ?variables, "looking for adapters");
        query::probe(backends, &self.scratch, || {
            let mut command = self.command();
            command.envs(variables.iter().cloned());
            command
        })
    }

    /// Whether it could have host cases, as far as can be told without listing them.
    pub fn may_have_host_cases(&self) -> bool {
        // Listing the cases reports a binary that cannot be read.
        marks::has_host_test(&self.binary.path).unwrap_or(true)
    }

    /// Whether the binary holds this text, as it does that of a file which it has included.
    pub fn holds(&self, text: &str) -> bool {
        marks::has_text(&self.binary.path, text).unwrap_or(false)
    }

    /// Asks which functions the suite runs, or gives `None` if its runtime is too old to say.
    pub(super) fn survey(&self) -> Result<Option<Survey>, Error> {
        if !self.answers_survey {
            return Ok(None);
        }
        Ok(Some(self.ask(&Query::Survey)?))
    }

    /// Where cargo has put it, beside its notes on the build.
    pub fn directory(&self) -> &Path {
        self.binary.path.parent().unwrap_or(&self.binary.path)
    }

    pub(super) fn package_dir(&self) -> &Path {
        &self.binary.package_dir
    }

    /// The command that starts it, as yet without arguments.
    pub fn command(&self) -> Command {
        self.launcher.command(&self.binary)
    }
}

/// Finds the suites among the test binaries of the selected packages.
pub fn find(build: &Build, scope: &Scope, scratch: &Scratch) -> Result<Vec<SuiteBinary>, Error> {
    let launcher = Launcher::new(build)?;
    let mut suites = Vec::new();
    for binary in build.test_binaries()? {
        if !scope.selected.contains(package_of(&binary.id)) {
            continue;
        }
        let Some(marker) = marks::marker(&binary.path)? else {
            debug!(binary = %binary.id, "passed over a binary that is no suite");
            continue;
        };
        if marker.protocol != protocol::VERSION {
            return Err(Error::Protocol {
                suite: binary.id,
                found: marker.protocol,
            });
        }
        debug!(suite = %binary.id, path = ?binary.path, "found a suite");
        suites.push(SuiteBinary {
            id: binary.id.clone(),
            major: None,
            binary,
            launcher: launcher.clone(),
            scratch: scratch.path().to_owned(),
            answers_survey: marker.answers_survey,
            serves_trials: marker.serves_trials,
        });
    }
    Ok(suites)
}
