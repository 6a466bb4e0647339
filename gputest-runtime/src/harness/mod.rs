//! The `main` of a suite. One binary serves as every process of a run, and its arguments and its
//! environment say which one it is.
#![cfg_attr(
    not(unix),
    allow(dead_code, reason = "some of it serves only warm workers")
)]

mod answer;
mod case_log;
mod error;
mod job;
mod nextest;
mod plain;
mod reached;
mod runner;
mod settings;
mod show;
mod traces;
mod trials;
mod unit_tests;
#[cfg_attr(not(unix), path = "warm/absent.rs")]
mod warm;

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};

use gputest_metadata::label::Label;
use gputest_metadata::query;
use gputest_metadata::trace::Role;

use error::HarnessError;
use job::Job;
use runner::Runner;
pub use unit_tests::before_libtest;

/// The exit code of a failed test binary, as libtest has it.
const FAILED: u8 = 101;

/// The paths of the modules whose cases belong to this suite.
type ModulePaths = &'static [&'static str];

/// Stands for the cases among a crate's unit tests, which no module's path tells from its others.
const UNIT_TESTS: ModulePaths = &[];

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
                $crate::__private::suite_marker!(),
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

        $crate::__private::mark_main!();

        // Compiled only under libtest's harness, which would replace `main` and run no case.
        #[test]
        fn gputest_needs_harness_false() {
            ::core::panic!(
                "no GPU test ran: in Cargo.toml, give this target a [[test]] table with `harness = false`"
            );
        }
    };
}

/// The text that marks a binary as a suite. It is a macro, since only a binary that expands it may
/// hold the text.
#[doc(hidden)]
#[macro_export]
macro_rules! __suite_marker {
    () => {
        "\u{7f}gputest suite, protocol 1;survey;trials;"
    };
}

/// Runs the suite. Only the `main` that [`main!`] declares calls this.
pub fn main(marker: &'static str, modules: ModulePaths, stray_tests: StrayTests) -> ExitCode {
    // Nothing reads the marker at run time, so the compiler would leave it out of the binary.
    std::hint::black_box(marker);
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    show::exit_code(run(&args, modules, stray_tests))
}

/// The body of the `#[test]` that a `#[gputest]` at `location` makes among a crate's unit tests.
#[track_caller]
pub fn run_unit_test(marker: &'static str, family: &str, location: &str) {
    std::hint::black_box(marker);
    if let Some(args) = unit_tests::relayed_args() {
        unit_tests::act_as_main(move || show::exit_code(run(&args, UNIT_TESTS, &[])));
    }
    unit_tests::run_cases(family, location);
}

/// Finds out what this process was started for, and does that.
fn run(
    args: &[OsString],
    modules: ModulePaths,
    stray_tests: StrayTests,
) -> Result<ExitCode, HarnessError> {
    if let Some(result) = warm::run_if_supervisor_or_worker(args, modules) {
        result?;
        return Ok(ExitCode::SUCCESS);
    }
    if let [flag, file] = args
        && flag == query::FLAG
    {
        answer::query(Path::new(file), modules, stray_tests)?;
        return Ok(ExitCode::SUCCESS);
    }
    if let Some(job) = Job::from_nextest(args) {
        return run_for_nextest(&job, modules);
    }
    if let Some(run_dir) = settings::run_dir() {
        answer::listing(args, &run_dir)?;
        return Ok(ExitCode::SUCCESS);
    }
    plain::main(modules, stray_tests)
}

/// Runs the one case that nextest started this process for.
fn run_for_nextest(job: &Job, modules: ModulePaths) -> Result<ExitCode, HarnessError> {
    traces::start(Role::Client);
    if let Some(workers) = warm::Workers::new() {
        return workers.run_as_client(job);
    }

    // A driver reads these as it loads, and a process with threads cannot safely set its own.
    let environment = job.device.parse::<Label>()?.environment();
    let has_environment = environment
        .iter()
        .all(|(name, value)| std::env::var(name).as_ref() == Ok(value));
    if !has_environment {
        let mut restart = Command::new(std::env::current_exe()?);
        restart.args(std::env::args_os().skip(1)).envs(environment);
        return Ok(warm::replace_this_process(restart)?);
    }

    // Only nextest would stop this case if it hung.
    warm::end_with_nextest();
    let result = Runner::new(modules)?.run(job, |_, _| {});
    let report = job.conclude(&settings::load()?, result)?;
    report.print();
    Ok(report.exit_code())
}
