//! The one door to cargo-nextest: its executable, its flags and its files.

mod binaries;
mod build;
pub mod filterset;
mod run;
mod tool_config;

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use cargo_metadata::semver::Version;

pub use binaries::{Build, TestBinary};
pub use run::{Run, UserArgs};
pub use tool_config::{Group, Schedule};

use crate::error::Error;
use crate::{interrupt, terminal};

/// The repository's own configuration, from the workspace root.
pub const USER_CONFIG: &str = ".config/nextest.toml";

/// The first release that tells a binary its own id while listing it.
const OLDEST: Version = Version::new(0, 9, 138);

#[derive(Clone, Debug)]
pub struct Nextest {
    program: PathBuf,
    pub version: Version,
}

impl Nextest {
    /// Looks on `PATH`, then beside this program, as on a runner that has just the two.
    pub fn find() -> Result<Self, Error> {
        let name = format!("cargo-nextest{}", std::env::consts::EXE_SUFFIX);
        let beside_us = std::env::current_exe().map(|us| us.with_file_name(&name));
        let (program, output) = [PathBuf::from(&name)]
            .into_iter()
            .chain(beside_us)
            .find_map(|program| {
                let output = Command::new(&program)
                    .args(["nextest", "--version"])
                    .output()
                    .ok()?;
                Some((program, output))
            })
            .ok_or(Error::NextestMissing)?;
        let said = String::from_utf8_lossy(&output.stdout);
        let found = said
            .split_whitespace()
            .nth(1)
            .unwrap_or("of an unknown version");
        match found.parse() {
            Ok(version) if version >= OLDEST => Ok(Self { program, version }),
            _ => Err(Error::NextestTooOld {
                found: found.to_owned(),
                needed: OLDEST.to_string(),
            }),
        }
    }

    fn command(&self, subcommand: &str) -> Command {
        let mut command = Command::new(&self.program);
        command
            .args(["nextest", subcommand])
            .env("CARGO_TERM_COLOR", terminal::child_color());
        command
    }
}

/// Runs a short command to its end, and returns its stdout.
fn stdout_of(command: &mut Command, action: &'static str) -> Result<Vec<u8>, Error> {
    let Output {
        status,
        stdout,
        stderr,
    } = interrupt::output(command.stderr(Stdio::piped()))
        .map_err(Error::system("run cargo-nextest"))?;
    if !status.success() {
        let said = String::from_utf8_lossy(&stderr).trim_end().to_owned();
        return Err(Error::NextestRefused { action, said });
    }
    Ok(stdout)
}

fn parse<T: serde::de::DeserializeOwned>(json: &[u8]) -> Result<T, Error> {
    let unreadable = |cause: serde_json::Error| Error::NextestRefused {
        action: "describe the build in a form that we know",
        said: cause.to_string(),
    };
    serde_json::from_slice(json).map_err(unreadable)
}

/// A tool's configuration lies beneath the user's, where `--config-file` would replace it.
fn tool_config_flag(file: &Path) -> String {
    format!("--tool-config-file=gputest:{}", file.display())
}
