//! `cargo gputest`: discovers GPU test suites, selects their cases, and runs them through nextest.
//!
//! Data goes one way: `discover`, `select`, `plan`, `execute`, `report`. See docs/architecture.md.

mod args;
mod catalog;
mod commands;
mod coverage;
mod demand;
mod devices;
mod diff;
mod discover;
mod error;
mod execute;
mod failed;
mod files;
mod interrupt;
mod lockfile;
mod merge;
mod nextest;
mod os;
mod plan;
mod propose;
mod report;
mod results;
mod search;
mod select;
mod shard;
mod terminal;
mod watch;

use std::process::ExitCode;

use tracing::{debug, debug_span};

use args::{Cli, Command};
use error::{Error, Exit};
use terminal::trace::Stage;

fn main() -> ExitCode {
    let exit = match Cli::from_process_args() {
        Ok(cli) => run(cli),
        Err(error) => commands::usage_error(&error),
    };
    ExitCode::from(exit as u8)
}

fn run(cli: Cli) -> Exit {
    gputest_metadata::trace::start();
    terminal::set_color(cli.color);
    let _stage = Stage::enter(debug_span!("gputest"));

    let result = interrupt::watch().and_then(|()| dispatch(cli));
    let exit = match result {
        // An error that follows a signal is most likely its effect, so it is not shown.
        _ if interrupt::requested() => Exit::Interrupted,
        Ok(exit) => exit,
        Err(error) => terminal::print_error(&error),
    };
    debug!(?exit, code = exit as u8, "exiting");
    exit
}

fn dispatch(cli: Cli) -> Result<Exit, Error> {
    match cli.command {
        None => commands::run(cli.run),
        Some(Command::Run { mut run, terms }) => {
            run.select.ops.extend(terms.terms);
            commands::run(run)
        }
        Some(Command::Perf(args)) => commands::perf(args),
        Some(Command::Fuzz(args)) => commands::fuzz(args),
        Some(Command::Shrink(args)) => commands::shrink(args),
        Some(Command::List(args)) => commands::list(args),
        Some(Command::Filterset(args)) => commands::filterset(args),
        Some(Command::Lock(args)) => commands::lock(&args),
        Some(Command::Devices(args)) => commands::devices(&args),
        Some(Command::Support(args)) => commands::support(args),
        Some(Command::Doctor(args)) => commands::doctor(&args),
        Some(Command::Init(args)) => commands::init(&args),
        Some(Command::Archive(args)) => commands::archive(&args),
        Some(Command::Ordinary(args)) => commands::ordinary(args),
        Some(Command::Merge(args)) => commands::merge(&args),
        Some(Command::Diff(args)) => commands::diff(&args),
        Some(Command::Report(args)) => commands::report(&args),
        Some(Command::Expect(args)) => commands::expect(args),
        Some(Command::Completions { shell }) => commands::completions(shell),
    }
}
