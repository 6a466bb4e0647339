//! Finding the built-in suites and the example library's.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::root;

const ARCHIVE: &str = "kernels.tar.zst";

/// It has the built-in suites alone, as that of an earlier release does.
pub const BUILT_IN_ARCHIVE: &str = "built-in.tar.zst";

/// Writes both archives to `directory`.
pub fn pack(sh: &Shell, program: &Path, directory: &Path) -> Result<()> {
    let both = source_flags(None);
    for (name, source) in [(ARCHIVE, both), (BUILT_IN_ARCHIVE, built_in_flags())] {
        let archive = directory.join(name);
        let command = cmd!(sh, "{program} archive {source...} --archive-file {archive}");
        command.quiet().run()?;
    }
    Ok(())
}

fn built_in_flags() -> Vec<OsString> {
    vec![
        "--manifest-path".into(),
        root().join("Cargo.toml").into(),
        "--package".into(),
        "gputest-kernels".into(),
    ]
}

/// The flags that find the suites: in the directory `packed`, or else in this checkout.
pub fn source_flags(packed: Option<&Path>) -> Vec<OsString> {
    match packed {
        Some(directory) => vec!["--archive-file".into(), directory.join(ARCHIVE).into()],
        None => [
            built_in_flags(),
            vec!["--package".into(), "example-kernels".into()],
        ]
        .concat(),
    }
}
