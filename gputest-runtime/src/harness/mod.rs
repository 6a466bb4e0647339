//! The `main` of a suite. One binary plays every part, and its arguments say which.
#![cfg_attr(
    not(unix),
    allow(dead_code, reason = "some of it serves only warm workers")
)]

mod answer;
mod job;
mod nextest;
mod plain;
mod runner;
mod settings;
mod show;
#[cfg_attr(not(unix), path = "warm/absent.rs")]
mod warm;

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::{Command, ExitCode};

use gputest_metadata::config::ConfigError;
use gputest_metadata::label::{Label, LabelError};
use gputest_metadata::query::{self, QueryError};

use crate::declare::DeclareError;
use job::Job;
use runner::Runner;

/// The exit code of a failed test binary, as libtest has it.
const FAILED: u8 = 101;

/// The module paths whose cases belong to this suite.
type Scopes = &'static [&'static str];

/// The name and file of each `#[test]` in this suite, none of which can run.
type StrayTests = &'static [(&'static str, &'static str)];

/// Declares the `main` of a suite: a `[[test]]` target with `harness = false`.
///
/// The suite holds the [`#[gputest]`](macro@crate::gputest) functions of this crate, and those of
/// each library or module named, as in `main!(gputest_kernels::math)`.
#[macro_export]
macro_rules! main {
    ($($first:ident $(:: $rest:ident)*),* $(,)?) => {
        // A library that nothing names is not linked.
        $(#[allow(unused_imports, reason = "links the library")] use $first $(:: $rest)* as _;)*

        fn main() -> ::std::process::ExitCode {
            $crate::__private::main(
                // Only a binary that expands this macro may hold the marker.
                "\u{7f}gputest suite, protocol 1;survey;",
                &[
                    ::core::module_path!(),
                    $(::core::concat!(::core::stringify!($first) $(, "::", ::core::stringify!($rest))*)),*
                ],
                {
                    #[allow(unexpected_cfgs, reason = "repeats the conditions of the suite's own code")]
                    let stray_tests = &$crate::__private::stray_tests!();
                    stray_tests
                },
            )
        }

        $crate::__private::trace_main!();

        // Compiled only under libtest's harness, which would replace `main` and run no case.
        #[test]
        fn gputest_needs_harness_false() {
            ::core::panic!(
                "no GPU test ran: in Cargo.toml, give this target a [[test]] table with `harness = false`"
            );
        }
    };
}

/// What stops the harness itself, as opposed to a case.
#[derive(Debug, thiserror::Error)]
enum HarnessError {
    #[error(transparent)]
    Declare(#[from] DeclareError),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Query(#[from] QueryError),
    #[error(transparent)]
    Label(#[from] LabelError),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(
        "this suite cannot do what the run asks: {0}\n  help: build it with a gputest-runtime as new \
         as cargo-gputest, or leave out that flag or key"
    )]
    Settings(serde_json::Error),
    #[error("{name} is `{value}`, which is not {wanted}")]
    Variable {
        name: &'static str,
        value: String,
        wanted: &'static str,
    },
}

/// Called by [`main!`].
pub fn main(marker: &'static str, scopes: Scopes, stray_tests: StrayTests) -> ExitCode {
    std::hint::black_box(marker);
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    play_part(&args, scopes, stray_tests).unwrap_or_else(|error| {
        show::say(format_args!("error: {error}"));
        ExitCode::from(FAILED)
    })
}

fn play_part(
    args: &[OsString],
    scopes: Scopes,
    stray_tests: StrayTests,
) -> Result<ExitCode, HarnessError> {
    if let Some(ended) = warm::play_part(args, scopes) {
        return ended.map(|()| ExitCode::SUCCESS);
    }
    match (args, Job::from_nextest(args), settings::run_dir()) {
        ([flag, file], ..) if flag == query::FLAG => {
            answer::query(Path::new(file), scopes, stray_tests)?
        }
        (_, Some(job), _) => return run_for_nextest(&job, scopes),
        (_, None, Some(run_dir)) => answer::listing(args, &run_dir)?,
        (_, None, None) => return plain::main(scopes, stray_tests),
    }
    Ok(ExitCode::SUCCESS)
}

fn run_for_nextest(job: &Job, scopes: Scopes) -> Result<ExitCode, HarnessError> {
    if let Some(workers) = warm::Workers::new() {
        return workers.run_as_client(job);
    }
    // A driver reads these as it loads, and a process with threads cannot safely set its own.
    let environment = job.device.parse::<Label>()?.environment();
    if environment
        .iter()
        .any(|(name, value)| std::env::var(name).as_ref() != Ok(value))
    {
        let mut again = Command::new(std::env::current_exe()?);
        again.args(std::env::args_os().skip(1)).envs(environment);
        return Ok(warm::hand_over_to(again)?);
    }
    // Only nextest would stop this case if it hung.
    warm::end_with_nextest();
    let attempt = Runner::new(scopes)?.run(job, |_| {});
    Ok(job.conclude(&settings::load()?, attempt)?.report())
}
