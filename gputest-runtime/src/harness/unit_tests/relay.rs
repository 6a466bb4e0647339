//! Getting the harness's own arguments past libtest.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use crate::harness::error::HarnessError;
use crate::harness::job::Job;
use crate::harness::{FAILED, answer, settings, show, warm};

/// Every flag by which one process of the harness starts another begins with this.
const OWN_FLAG_PREFIX: &str = "--gputest-";

/// The arguments after this one are the harness's.
const RELAY_FLAG: &str = "--gputest-relay";

/// The usual stack of a main thread on Linux, on which a suite's cases run. libtest gives less.
const STACK_BYTES: usize = 8 << 20;

/// Runs before `main`, and returns only if the process is libtest's to run. `test` is the name of a
/// `#[test]` in `module` that calls `run_unit_test`.
pub fn before_libtest(module: &str, test: &str) {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    if args.iter().any(|arg| arg == RELAY_FLAG) {
        return;
    }
    let mut is_for_the_harness = args
        .first()
        .is_some_and(|first| first.to_string_lossy().starts_with(OWN_FLAG_PREFIX));
    if let Some(run_dir) = settings::run_dir() {
        // libtest would print a heading of its own above the listing.
        if args.iter().any(|arg| arg == "--list") {
            let listed = answer::listing(&args, &run_dir);
            exit(show::exit_code(listed.map(|()| ExitCode::SUCCESS)));
        }
        is_for_the_harness |= Job::from_nextest(&args).is_some();
    }
    if is_for_the_harness {
        exit(show::exit_code(restart_in_test(module, test, &args)));
    }
}

/// Starts this binary anew, so that libtest runs only `test`, which finds `args`. The work cannot be
/// done before `main`, where the cases and other libraries may not have been set up yet.
fn restart_in_test(module: &str, test: &str, args: &[OsString]) -> Result<ExitCode, HarnessError> {
    // libtest's names leave the crate out.
    let name = match module.split_once("::") {
        Some((_crate, path)) => format!("{path}::{test}"),
        None => test.to_owned(),
    };
    let mut command = warm::this_binary()?;
    command.args([&name, "--exact", "--nocapture", "--quiet"]);
    // With more threads, libtest would print a warning when the test has run for a minute.
    command.arg("--test-threads=1");
    // It takes these for further names of tests, of which none exists.
    command.args(["--", RELAY_FLAG]).args(args);
    Ok(warm::replace_this_process(command)?)
}

/// The arguments that this process was first started with, if they were the harness's.
pub fn relayed_args() -> Option<Vec<OsString>> {
    let args: Vec<_> = std::env::args_os().collect();
    let flag = args.iter().position(|arg| arg == RELAY_FLAG)?;
    Some(args[flag + 1..].to_vec())
}

/// Runs `main` as if it were the process's own, so that libtest never gets to report on it.
pub fn act_as_main(main: impl FnOnce() -> ExitCode + Send + 'static) -> ! {
    let builder = std::thread::Builder::new()
        .name("main".to_owned())
        .stack_size(STACK_BYTES);
    let code = match builder.spawn(main) {
        Ok(thread) => thread.join().unwrap_or(ExitCode::from(FAILED)),
        Err(cause) => show::exit_code(Err(cause.into())),
    };
    exit(code)
}

fn exit(code: ExitCode) -> ! {
    io::stdout().flush().ok();
    // An `ExitCode` does not give its number, and the harness has only these two.
    if code == ExitCode::SUCCESS {
        std::process::exit(0)
    }
    std::process::exit(FAILED.into())
}
