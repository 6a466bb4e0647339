//! Where a suite's process learns about the run that it is part of.

use std::env;
use std::path::PathBuf;

use gputest_metadata::config::Config;
use gputest_metadata::protocol::{RUN_DIR_VARIABLE, RunDir, Settings};

use super::{HarnessError, nextest};
use crate::declare;

/// The seed under plain cargo and nextest.
pub const SEED_VARIABLE: &str = "GPUTEST_SEED";

/// The run's directory, when `cargo gputest` started it.
pub fn run_dir() -> Option<RunDir> {
    env::var_os(RUN_DIR_VARIABLE).map(|path| RunDir(path.into()))
}

/// What `cargo gputest` planned; or, under plain cargo and nextest, the workspace's configuration
/// and no device yet.
pub fn load() -> Result<Settings, HarnessError> {
    if let Some(run_dir) = run_dir() {
        let json = std::fs::read(run_dir.settings())?;
        return serde_json::from_slice(&json).map_err(HarnessError::Settings);
    }
    let seed = match env::var(SEED_VARIABLE) {
        Ok(value) => value.trim().parse().map_err(|_| HarnessError::Variable {
            name: SEED_VARIABLE,
            value,
            wanted: "a whole number",
        })?,
        Err(_) => 0,
    };
    Ok(Settings {
        config: Config::load(&workspace_root()?)?,
        seed,
        ..Settings::default()
    })
}

fn workspace_root() -> std::io::Result<PathBuf> {
    nextest::workspace_root().map_or_else(declare::cargo_workspace, Ok)
}
