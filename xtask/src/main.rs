//! `cargo xtask`: set-up, tests and benchmarks for this repository.

mod bench;
mod setup;

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::Result;
use clap::Parser;
use xshell::{Cmd, Shell, cmd};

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
}

fn main() -> Result<ExitCode> {
    let sh = Shell::new()?;
    match Task::parse() {
        Task::Gputest { .. } => {
            setup::nextest(&sh)?;
            setup::drivers(&sh, setup::Need::AnyVulkanDriver);
            // As typed, since clap drops a `--` that comes first.
            let status = Command::from(gputest(&sh).args(std::env::args_os().skip(2))).status()?;
            // A process that a signal ended has no code, and Ctrl-C is the usual signal.
            return Ok(ExitCode::from(status.code().map_or(130, |code| code as u8)));
        }
        Task::Test => test(&sh)?,
        Task::Bench(options) => return bench::run(&sh, &options),
    }
    Ok(ExitCode::SUCCESS)
}

fn test(sh: &Shell) -> Result<()> {
    setup::nextest(sh)?;
    setup::drivers(sh, setup::Need::SoftwareDrivers);
    setup::browser(sh);
    sh.change_dir(root());
    let suites = gputest(sh)
        .args(["filterset", "--workspace", "--all", "--locked"])
        .read()?;
    let ordinary_tests = format!("not ({suites})");
    cmd!(
        sh,
        "cargo nextest run --workspace --locked --no-fail-fast -E {ordinary_tests}"
    )
    .run()?;
    cmd!(sh, "cargo test --workspace --locked --doc").run()?;
    let suites = || gputest(sh).args(["--workspace", "--locked", "--strict"]);
    suites().run()?;
    suites().args(["--category", "smoke", "--sanitize"]).run()?;
    Ok(())
}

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
