//! Where a suite's process learns about the run that it is part of.

use std::env;
use std::path::PathBuf;

use gputest_metadata::config::Config;
use gputest_metadata::protocol::{RUN_DIR_VARIABLE, RunDir, Settings};

use super::error::HarnessError;
use super::{case_log, nextest};
use crate::support::cargo_workspace;

/// The variable that gives the seed under plain cargo and nextest.
const SEED_VARIABLE: &str = "GPUTEST_SEED";

/// The run's directory, when `cargo gputest` started it.
pub fn run_dir() -> Option<RunDir> {
    env::var_os(RUN_DIR_VARIABLE).map(|path| RunDir(path.into()))
}

/// What `cargo gputest` planned; or, under plain cargo and nextest, the workspace's configuration
/// and no device yet.
pub fn load() -> Result<Settings, HarnessError> {
    // A worker that met a bad value could only die of it, where this process can report it.
    case_log::requested_level()?;
    if let Some(run_dir) = run_dir() {
        let json = std::fs::read(run_dir.settings())?;
        return serde_json::from_slice(&json).map_err(HarnessError::Settings);
    }
    let seed = seed_from_environment()?;
    Ok(Settings {
        config: Config::load(&workspace_root()?)?,
        seed,
        ..Settings::default()
    })
}

/// The directory that holds gputest.toml, under plain cargo and nextest.
pub fn workspace_root() -> std::io::Result<PathBuf> {
    match nextest::workspace_root() {
        Some(root) => Ok(root),
        None => cargo_workspace(),
    }
}

fn seed_from_environment() -> Result<u64, HarnessError> {
    let Ok(value) = env::var(SEED_VARIABLE) else {
        return Ok(0);
    };
    value.trim().parse().map_err(|_| HarnessError::Variable {
        name: SEED_VARIABLE,
        value,
        wanted: "a whole number",
    })
}
