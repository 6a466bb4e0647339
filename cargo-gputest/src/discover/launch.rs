//! Starting a suite with the environment and the runner that nextest gives its cases, so that what
//! it says of its cases and devices holds for the run.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use cargo_config2::{Config, PathAndArgs};

use crate::error::Error;
use crate::nextest::{Build, TestBinary};
use crate::os;

/// Starts the suites of one build.
#[derive(Clone, Debug)]
pub struct Launcher {
    /// Cargo's `target.<triple>.runner`.
    runner: Option<PathAndArgs>,
    /// The entries of cargo's `[env]` table that apply.
    variables: Vec<(String, OsString)>,
    /// The search path for shared libraries.
    library_path: OsString,
}

impl Launcher {
    pub fn new(build: &Build) -> Result<Self, Error> {
        let unreadable = |cause| Error::Workspace(format!("in cargo's configuration, {cause}"));
        let config = Config::load().map_err(unreadable)?;
        // Only a `[target.'cfg(..)']` table can fail this, where an archive runs without rustc.
        let runner = build
            .target_triple()
            .and_then(|triple| config.runner(triple).ok()?);
        let mut variables = Vec::new();
        for (name, setting) in config.env {
            // As in cargo, the real environment wins unless the entry says `force`.
            if setting.force || std::env::var_os(&name).is_none() {
                variables.push((name, setting.value));
            }
        }
        let mut libraries = build.library_dirs();
        libraries.extend(os::inherited_library_dirs());
        let library_path =
            std::env::join_paths(libraries).map_err(|cause| Error::Workspace(cause.to_string()))?;
        Ok(Self {
            runner,
            variables,
            library_path,
        })
    }

    /// Makes the command that runs `binary`, as yet without arguments.
    pub fn command(&self, binary: &TestBinary) -> Command {
        let mut command = self.program(&binary.path);
        command
            .current_dir(&binary.package_dir)
            .envs(self.variables.iter().cloned())
            .envs(&binary.variables)
            .env("CARGO_MANIFEST_DIR", &binary.package_dir)
            .env(os::LIBRARY_PATH, &self.library_path);
        command
    }

    fn program(&self, binary: &Path) -> Command {
        let Some(runner) = &self.runner else {
            return Command::new(binary);
        };
        let mut command = Command::new(&runner.path);
        command.args(&runner.args).arg(binary);
        command
    }
}
