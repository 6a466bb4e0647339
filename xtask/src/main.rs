//! `cargo xtask`: set-up, tests, benchmarks and pictures for this repository.

mod bench;
mod pictures;
mod setup;

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::Result;
use clap::Parser;
use xshell::{Cmd, Shell, cmd};

/// The exit code that a shell gives a process which Ctrl-C ended.
const INTERRUPTED: u8 = 130;

/// Tasks for this repository. Each first sets up what the machine lacks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run this checkout's `cargo gputest`
    #[command(disable_help_flag = true)]
    Gputest {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<OsString>,
    },
    /// Run every test
    Test,
    /// Measure speed and memory against their targets
    Bench(bench::Options),
    /// Make the pictures of the manual again
    Pictures,
}

fn main() -> Result<ExitCode> {
    let sh = Shell::new()?;
    match Task::parse() {
        Task::Gputest { .. } => run_gputest(&sh),
        Task::Test => {
            test(&sh)?;
            Ok(ExitCode::SUCCESS)
        }
        Task::Bench(options) => bench::run(&sh, &options),
        Task::Pictures => {
            pictures::make(&sh)?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

fn run_gputest(sh: &Shell) -> Result<ExitCode> {
    setup::nextest(sh)?;
    setup::drivers(sh, setup::Need::AnyVulkanDriver);
    // They are taken as typed, since clap drops a `--` that comes first.
    let args = std::env::args_os().skip(2);
    let status = Command::from(gputest(sh).args(args)).status()?;
    match status.code() {
        Some(code) => Ok(ExitCode::from(code as u8)),
        // A process that a signal ended has no code, and Ctrl-C is the usual signal.
        None => Ok(ExitCode::from(INTERRUPTED)),
    }
}

fn test(sh: &Shell) -> Result<()> {
    setup::nextest(sh)?;
    setup::drivers(sh, setup::Need::SoftwareDrivers);
    setup::browser(sh);
    sh.change_dir(root());

    // The GPU suites are left out here, and run below as users run theirs.
    let suites = gputest(sh)
        .args(["filterset", "--workspace", "--all", "--locked"])
        .read()?;
    let ordinary_tests = format!("not ({suites})");
    cmd!(
        sh,
        "cargo nextest run --workspace --locked --no-fail-fast -E {ordinary_tests}"
    )
    .run()?;
    // nextest does not run doctests.
    cmd!(sh, "cargo test --workspace --locked --doc").run()?;

    let strict_run = ["--workspace", "--locked", "--strict"];
    gputest(sh).args(strict_run).run()?;
    let sanitized_smoke = ["--category", "smoke", "--sanitize"];
    gputest(sh).args(strict_run).args(sanitized_smoke).run()?;
    Ok(())
}

/// This checkout's `cargo gputest`, which prints its rerun commands as tasks of xtask.
fn gputest(sh: &Shell) -> Cmd<'_> {
    let manifest = root().join("Cargo.toml");
    cmd!(
        sh,
        "cargo run --manifest-path {manifest} --package cargo-gputest --"
    )
    .env("GPUTEST_COMMAND", "cargo xtask gputest")
}

fn root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}
