//! What `--sanitize` costs on the smoke tier of the built-in suites.

use std::ffi::OsString;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use super::subject::VULKAN;
use super::table::{Table, Target};
use crate::root;

const ARCHIVE: &str = "kernels.tar.zst";

/// Writes the built-in suites to an archive in `directory`.
pub fn pack(sh: &Shell, program: &Path, directory: &Path) -> Result<()> {
    let (source, archive) = (source(None), directory.join(ARCHIVE));
    Ok(
        cmd!(sh, "{program} archive {source...} --archive-file {archive}")
            .quiet()
            .run()?,
    )
}

/// Compiling is much of the cost, so it is measured with the driver's cache of shaders empty, as in
/// CI, and full.
pub fn measure(sh: &Shell, program: &Path, packed: Option<&Path>, table: &mut Table) -> Result<()> {
    let source = &source(packed);
    // Builds them.
    cmd!(sh, "{program} list {source...}")
        .quiet()
        .ignore_stdout()
        .run()?;
    let cold_and_warm = |flag: Option<&str>| -> Result<[f64; 2]> {
        let cache = sh.create_temp_dir()?;
        let seconds = || {
            let command = cmd!(
                sh,
                "{program} {VULKAN...} --category smoke {flag...} {source...}"
            )
            .env("MESA_SHADER_CACHE_DIR", cache.path())
            .env("__GL_SHADER_DISK_CACHE_PATH", cache.path());
            let start = Instant::now();
            let ran = command.ignore_status().output()?;
            let said = String::from_utf8_lossy(&ran.stderr);
            ensure!(ran.status.success(), "the smoke tier failed:\n{said}");
            Ok(start.elapsed().as_secs_f64())
        };
        Ok([seconds()?, seconds()?])
    };
    let (plain, sanitized) = (cold_and_warm(None)?, cold_and_warm(Some("--sanitize"))?);
    for (cache, (plain, sanitized)) in ["empty", "full"].iter().zip(plain.iter().zip(sanitized)) {
        table.row(
            &format!("smoke tier, shader cache {cache}, seconds"),
            *plain,
            Target::None,
        );
        table.row(
            "  with --sanitize, over that",
            sanitized / plain,
            Target::AtMost(3.0),
        );
    }
    Ok(())
}

fn source(packed: Option<&Path>) -> Vec<OsString> {
    match packed {
        Some(directory) => vec!["--archive-file".into(), directory.join(ARCHIVE).into()],
        None => {
            let manifest = root().join("Cargo.toml").into();
            vec![
                "--manifest-path".into(),
                manifest,
                "--package".into(),
                "gputest-kernels".into(),
            ]
        }
    }
}
