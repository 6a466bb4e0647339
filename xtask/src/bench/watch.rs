//! How soon `--watch` gives a verdict on an edited shader, beside a new command.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use super::runner::{Runner, VULKAN, target_directory};
use super::table::{Table, Target};
use crate::root;

const EDITS: usize = 7;

/// Measures both on the test that `init` writes, in a new crate.
pub fn measure(sh: &Shell, runner: &Runner, table: &mut Table) -> Result<()> {
    let target = target_directory(sh)?.join("bench-watch");
    let scratch = sh.create_temp_dir()?;
    let package = scratch.path().join("watched");
    let program = &runner.program;
    let runtime = root().join("gputest-runtime");
    cmd!(sh, "cargo new --quiet --lib --vcs none {package}")
        .quiet()
        .run()?;
    sh.copy_file(root().join("Cargo.lock"), &package)?;
    let manifest = package.join("Cargo.toml");
    cmd!(
        sh,
        "{program} init --manifest-path {manifest} --runtime {runtime}"
    )
    .quiet()
    .ignore_stderr()
    .run()?;

    let command = || {
        let mut command = runner.command();
        command
            .current_dir(&package)
            .env("CARGO_TARGET_DIR", &target)
            .args(VULKAN);
        command
    };
    let shader = package.join("tests/gpu/relu.wgsl");
    let text = sh.read_file(&shader)?;
    // Each edit changes the code, so that no driver has it in its cache.
    let edit = || {
        let bound = (1 << 20) + std::time::UNIX_EPOCH.elapsed()?.subsec_micros();
        let condition = format!("if id.x != {bound}u && id.x <");
        anyhow::Ok(sh.write_file(&shader, text.replace("if id.x <", &condition))?)
    };

    runner.cost_of(&mut command())?;
    let by_command = median(|| {
        edit()?;
        runner.cost_of(&mut command()).map(drop)
    })?;

    let mut watch = command().arg("--watch").stderr(Stdio::piped()).spawn()?;
    let mut lines = BufReader::new(watch.stderr.take().context("it has no stderr")?).lines();
    let mut until_verdict = || {
        let mut lines = lines.by_ref().map_while(Result::ok);
        let summary = lines.find(|line| line.contains("Summary"));
        ensure!(
            summary.is_some_and(|line| line.contains(" 0 failed")),
            "the watched test has failed"
        );
        lines
            .find(|line| line.contains("Watching"))
            .context("the watch has ended")
            .map(drop)
    };
    let by_watch = until_verdict().and_then(|()| {
        median(|| {
            edit()?;
            until_verdict()
        })
    });
    watch.kill()?;
    watch.wait()?;

    let by_watch = by_watch?;
    table.row(
        "from an edit to a verdict by a new command, seconds",
        by_command,
        Target::None,
    );
    table.row("the same under --watch", by_watch, Target::None);
    table.row(
        "  times as soon",
        by_command / by_watch,
        Target::AtLeast(4.0),
    );
    Ok(())
}

/// The median time of `step`, in seconds.
fn median(mut step: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut seconds = Vec::new();
    for _ in 0..EDITS {
        let began = Instant::now();
        step()?;
        seconds.push(began.elapsed().as_secs_f64());
    }
    seconds.sort_by(f64::total_cmp);
    Ok(seconds[EDITS / 2])
}
