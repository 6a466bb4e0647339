//! Finding the built-in suites and the example library's.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::root;

const ARCHIVE: &str = "kernels.tar.zst";

/// Writes the suites to an archive in `directory`.
pub fn pack(sh: &Shell, program: &Path, directory: &Path) -> Result<()> {
    let source = source_flags(None);
    let archive = directory.join(ARCHIVE);
    let command = cmd!(sh, "{program} archive {source...} --archive-file {archive}");
    command.quiet().run()?;
    Ok(())
}

/// The flags that find the suites: in the directory `packed`, or else in this checkout.
pub fn source_flags(packed: Option<&Path>) -> Vec<OsString> {
    match packed {
        Some(directory) => vec!["--archive-file".into(), directory.join(ARCHIVE).into()],
        None => vec![
            "--manifest-path".into(),
            root().join("Cargo.toml").into(),
            "--package".into(),
            "gputest-kernels".into(),
            "--package".into(),
            "example-kernels".into(),
        ],
    }
}
