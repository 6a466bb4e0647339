//! `nextest run` on ordinary tests, whose verdict and report are nextest's own.

use std::path::Path;
use std::process::Stdio;

use nextest_metadata::NextestExitCode;

use super::{Build, Nextest, SHOWN_ABOVE, UserArgs, filterset};
use crate::error::{Error, Exit};
use crate::terminal::Relay;
use crate::terminal::trace::ProcessTrace;
use crate::{files, interrupt};

/// Runs the tests of `build` that are no GPU tests. It keeps its files in `directory`.
pub fn run_ordinary_tests(
    nextest: &Nextest,
    build: &Build,
    user: &UserArgs,
    directory: &Path,
) -> Result<Exit, Error> {
    let mut command = nextest.command("run");
    build.add_to_command(&mut command, directory)?;
    let mut chosen = format!("not {}", filterset::gpu_unit_tests());
    if !user.filtersets.is_empty() {
        chosen += &format!(" & (({}))", user.filtersets.join(") | ("));
    }
    command
        .arg(format!("--filterset={chosen}"))
        .args(&user.rest);

    // Tests' words are in this output, so it cannot go straight to our own streams.
    let stdout = directory.join("nextest.stdout");
    let stderr = directory.join("nextest.stderr");
    command
        .stdin(Stdio::null())
        .stdout(files::create(&stdout)?)
        .stderr(files::create(&stderr)?);
    let mut relays = [Relay::to_stdout(&stdout)?, Relay::to_stderr(&stderr)?];

    // nextest must have stopped its tests before their files are removed.
    let _deferral = interrupt::defer();
    let trace = ProcessTrace::start(&command);
    let child = command
        .spawn()
        .map_err(Error::system("run cargo-nextest"))?;
    let status = interrupt::wait(child, trace, || {
        for relay in &mut relays {
            relay.show_new();
        }
        Ok(())
    })?;

    match status.code() {
        Some(NextestExitCode::OK) => Ok(Exit::Success),
        Some(NextestExitCode::NO_TESTS_RUN) => Ok(Exit::NothingRan),
        Some(NextestExitCode::TEST_RUN_FAILED) => Ok(Exit::CaseFailed),
        Some(NextestExitCode::INCOMPLETE_RUN) | None => Ok(Exit::Incomplete),
        Some(_) => Err(Error::NextestFailed {
            action: "run the tests",
            output: SHOWN_ABOVE.to_owned(),
        }),
    }
}
