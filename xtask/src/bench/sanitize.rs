//! What `--sanitize` costs on the smoke tier of the built-in suites.

use std::ffi::OsString;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use xshell::{Cmd, Shell, cmd};

use super::runner::VULKAN;
use super::table::{Table, Target};
use crate::root;

const ARCHIVE: &str = "kernels.tar.zst";

/// Writes the built-in suites to an archive in `directory`.
pub fn pack(sh: &Shell, program: &Path, directory: &Path) -> Result<()> {
    let source = source_flags(None);
    let archive = directory.join(ARCHIVE);
    let command = cmd!(sh, "{program} archive {source...} --archive-file {archive}");
    command.quiet().run()?;
    Ok(())
}

/// The seconds that the smoke tier takes. Compiling is much of the cost, so it is measured with the
/// driver's cache of shaders empty, as in CI, and full.
struct SmokeSeconds {
    empty_cache: f64,
    full_cache: f64,
}

pub fn measure(sh: &Shell, program: &Path, packed: Option<&Path>, table: &mut Table) -> Result<()> {
    let source = &source_flags(packed);
    // This builds the suites, which must not count towards the first figure.
    let list = cmd!(sh, "{program} list {source...}");
    list.quiet().ignore_stdout().run()?;

    let plain = time_smoke_tier(sh, program, source, &[])?;
    let sanitized = time_smoke_tier(sh, program, source, &["--sanitize"])?;
    add_rows(table, "empty", plain.empty_cache, sanitized.empty_cache);
    add_rows(table, "full", plain.full_cache, sanitized.full_cache);
    Ok(())
}

fn time_smoke_tier(
    sh: &Shell,
    program: &Path,
    source: &[OsString],
    flags: &[&str],
) -> Result<SmokeSeconds> {
    let cache = sh.create_temp_dir()?;
    // The two variables are Mesa's and NVIDIA's.
    let command = cmd!(
        sh,
        "{program} {VULKAN...} --category smoke {flags...} {source...}"
    )
    .env("MESA_SHADER_CACHE_DIR", cache.path())
    .env("__GL_SHADER_DISK_CACHE_PATH", cache.path())
    .ignore_status();
    // The first run fills the cache for the second.
    let empty_cache = seconds_to_pass(&command)?;
    let full_cache = seconds_to_pass(&command)?;
    Ok(SmokeSeconds {
        empty_cache,
        full_cache,
    })
}

fn seconds_to_pass(command: &Cmd<'_>) -> Result<f64> {
    let start = Instant::now();
    let output = command.output()?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "the smoke tier failed:\n{stderr}");
    Ok(start.elapsed().as_secs_f64())
}

fn add_rows(table: &mut Table, cache: &str, plain_seconds: f64, sanitized_seconds: f64) {
    let what = format!("smoke tier, shader cache {cache}, seconds");
    table.row(&what, plain_seconds, Target::None);
    let ratio = sanitized_seconds / plain_seconds;
    table.row("  with --sanitize, over that", ratio, Target::AtMost(3.0));
}

/// The flags that find the built-in suites: in the directory `packed`, or else in this checkout.
fn source_flags(packed: Option<&Path>) -> Vec<OsString> {
    match packed {
        Some(directory) => vec!["--archive-file".into(), directory.join(ARCHIVE).into()],
        None => vec![
            "--manifest-path".into(),
            root().join("Cargo.toml").into(),
            "--package".into(),
            "gputest-kernels".into(),
        ],
    }
}
