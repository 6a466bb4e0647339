//! What `--sanitize` and `--coverage` cost on the built-in suites, and on the example library's own pipelines.

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use xshell::{Cmd, Shell, cmd};

use super::kernels::source_flags;
use super::runner::VULKAN;
use super::table::{Table, Target};

/// A flag that rewrites shaders.
#[derive(Clone, Copy)]
pub enum Flag {
    Sanitize,
    Coverage,
}

/// How many times as long any cases may take with `--coverage`.
const COVERAGE_TARGET: f64 = 1.5;

/// Some cases that are timed with and without the flag.
struct Work {
    name: &'static str,
    selection: &'static [&'static str],
    /// How many times as long they may take with `--sanitize`.
    target: f64,
}

const WORKS: [Work; 3] = [
    Work {
        name: "smoke tier",
        selection: &["--category", "smoke"],
        target: 3.0,
    },
    Work {
        name: "a library's suite",
        // The repeats keep the start of the run from hiding the cost.
        selection: &["--ops", "box_sum,mat_vec", "--repeat", "50"],
        target: 3.0,
    },
    Work {
        name: "MUL_MAT*",
        selection: &["--ops", "MUL_MAT*"],
        target: 4.0,
    },
];

/// The seconds that some work takes. Compiling is much of the cost, so it is measured with the
/// driver's cache of shaders empty, as in CI, and full.
struct Seconds {
    empty_cache: f64,
    full_cache: f64,
}

pub fn measure(
    sh: &Shell,
    program: &Path,
    packed: Option<&Path>,
    flag: Flag,
    table: &mut Table,
) -> Result<()> {
    let scratch = sh.create_temp_dir()?;
    let lcov = scratch.path().join("lcov.info").display().to_string();
    let flags = match flag {
        Flag::Sanitize => vec!["--sanitize"],
        Flag::Coverage => vec!["--coverage", &lcov],
    };
    let source = &source_flags(packed);
    // This builds the suites, which must not count towards the first figure.
    let list = cmd!(sh, "{program} list {source...}");
    list.quiet().ignore_stdout().run()?;

    for work in &WORKS {
        let command = |flags: &[&str]| {
            let selection = work.selection;
            cmd!(
                sh,
                "{program} {VULKAN...} {selection...} {flags...} {source...}"
            )
        };
        let plain = time(sh, command(&[]))?;
        let flagged = time(sh, command(&flags))?;
        let target = match flag {
            Flag::Sanitize => work.target,
            Flag::Coverage => COVERAGE_TARGET,
        };
        for (cache, plain, flagged) in [
            ("empty", plain.empty_cache, flagged.empty_cache),
            ("full", plain.full_cache, flagged.full_cache),
        ] {
            let what = format!("{}, shader cache {cache}, seconds", work.name);
            table.row(&what, plain, Target::None);
            let what = format!("  with {}, over that", flags[0]);
            table.row(&what, flagged / plain, Target::AtMost(target));
        }
    }
    Ok(())
}

fn time(sh: &Shell, command: Cmd<'_>) -> Result<Seconds> {
    let cache = sh.create_temp_dir()?;
    // The two variables are Mesa's and NVIDIA's.
    let command = command
        .env("MESA_SHADER_CACHE_DIR", cache.path())
        .env("__GL_SHADER_DISK_CACHE_PATH", cache.path())
        .ignore_status();
    // The first run fills the cache for the second.
    let empty_cache = seconds_to_pass(&command)?;
    let full_cache = seconds_to_pass(&command)?;
    Ok(Seconds {
        empty_cache,
        full_cache,
    })
}

fn seconds_to_pass(command: &Cmd<'_>) -> Result<f64> {
    let start = Instant::now();
    let output = command.output()?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "the run failed:\n{stderr}");
    Ok(start.elapsed().as_secs_f64())
}
