//! All that knows of cargo-nextest: its executable, its flags and its files.

mod binaries;
mod build;
pub mod filterset;
mod ordinary;
mod run;
mod tool_config;
mod user_args;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cargo_metadata::semver::Version;

pub use binaries::{Build, TestBinary};
pub use build::{archive, build, unpack};
pub use ordinary::run_ordinary_tests;
pub use run::Run;
pub use tool_config::{Group, Schedule};
pub use user_args::UserArgs;

use crate::error::Error;
use crate::{interrupt, terminal};

/// The path of the user's own configuration, from the workspace root.
pub const USER_CONFIG: &str = ".config/nextest.toml";

/// The first release that tells a binary its own id while listing it.
const OLDEST: Version = Version::new(0, 9, 138);

/// What stands in an error for nextest's output, if the user has seen that already.
const SHOWN_ABOVE: &str = "its own message is above";

/// An installed cargo-nextest that is new enough.
#[derive(Clone, Debug)]
pub struct Nextest {
    program: PathBuf,
    pub version: Version,
}

impl Nextest {
    /// Looks on `PATH`, then beside this program, as on a runner that has just the two.
    pub fn find() -> Result<Self, Error> {
        let name = format!("cargo-nextest{}", std::env::consts::EXE_SUFFIX);
        let mut programs = vec![PathBuf::from(&name)];
        if let Ok(this_program) = std::env::current_exe() {
            programs.push(this_program.with_file_name(&name));
        }
        for program in programs {
            if let Ok(output) = Command::new(&program)
                .args(["nextest", "--version"])
                .output()
            {
                let version = check_version(&String::from_utf8_lossy(&output.stdout))?;
                tracing::debug!(?program, %version, "found cargo-nextest");
                return Ok(Self { program, version });
            }
        }
        Err(Error::NextestMissing)
    }

    fn command(&self, subcommand: &str) -> Command {
        let mut command = Command::new(&self.program);
        command
            .args(["nextest", subcommand])
            .env("CARGO_TERM_COLOR", terminal::child_color());
        command
    }
}

/// Reads the version in a line such as `cargo-nextest 0.9.138 (...)`, and refuses one that is too old.
fn check_version(line: &str) -> Result<Version, Error> {
    let found = line
        .split_whitespace()
        .nth(1)
        .unwrap_or("of an unknown version");
    match found.parse() {
        Ok(version) if version >= OLDEST => Ok(version),
        _ => Err(Error::NextestTooOld {
            found: found.to_owned(),
            needed: OLDEST.to_string(),
        }),
    }
}

/// Runs a short command to its end, and returns its stdout. `action` says what it is for, in an error.
fn stdout_of(command: &mut Command, action: &'static str) -> Result<Vec<u8>, Error> {
    command.stderr(Stdio::piped());
    let output = interrupt::output(command).map_err(Error::system("run cargo-nextest"))?;
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        return Err(Error::NextestFailed {
            action,
            output: stderr.trim_end().to_owned(),
        });
    }
    Ok(output.stdout)
}

fn parse_json<T: serde::de::DeserializeOwned>(json: &[u8]) -> Result<T, Error> {
    serde_json::from_slice(json).map_err(Error::NextestJson)
}

/// Makes the flag that adds a configuration file of ours.
fn tool_config_flag(file: &Path) -> String {
    // A tool's configuration lies beneath the user's, where `--config-file` would replace it.
    format!("--tool-config-file=gputest:{}", file.display())
}
