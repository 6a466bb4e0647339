//! `cargo gputest run`, and the stages that `perf` shares with it.

mod coverage;
mod destination;
mod header;
mod last_failures;
mod planned;
mod timed;
mod watch;

use gputest_metadata::protocol::Settings;
use tracing::{debug, debug_span};

pub(super) use destination::Destination;
pub(super) use header::header;
pub(super) use last_failures::save as save_last_failures;
use planned::Recorder;
pub(super) use planned::{PlannedRun, settings};

use super::inventory::Inventory;
use crate::args::RunArgs;
use crate::coverage::Tally;
use crate::discover::Project;
use crate::error::{Error, Exit};
use crate::execute::Execution;
use crate::failed::Failures;
use crate::nextest::UserArgs;
use crate::report::{self, Reporter, Timings};
use crate::select::Filter;
use crate::terminal;
use crate::terminal::trace::Stage;

pub fn run(args: RunArgs) -> Result<Exit, Error> {
    if args.watch {
        return watch::watch(args);
    }
    let mut destination = Destination::prepare(&args, None)?;
    let filter = Filter::read(args.select.clone())?;
    run_cases(args, filter, &mut destination, None)
}

/// Takes a run through all its stages. With `timings`, the cases that pass are timed as well.
pub(super) fn run_cases(
    args: RunArgs,
    filter: Filter,
    destination: &mut Destination,
    mut timings: Option<Timings>,
) -> Result<Exit, Error> {
    let is_perf = timings.is_some();
    let Request {
        args,
        filter,
        earlier,
    } = Request::new(args, filter, is_perf)?;
    // A user who names cases beside `--failed` has not asked for every failure.
    let required = earlier
        .as_ref()
        .filter(|_| filter.includes_earlier_failures);

    // Discover, select and plan.
    let project = Project::open(&args.source)?;
    let (mut inventory, devices) =
        Inventory::with_devices(&project, filter, args.source.cargo.locked, &args.devices)?;
    if let Some(timings) = &timings {
        timed::prepare(&project, &mut inventory, timings)?;
    }
    let suites = || inventory.selection.cases.keys().map(|id| id.suite);
    if args.coverage.is_some() {
        project.require_trials("--coverage", suites())?;
    }
    if args.strict || project.config.strict {
        project.require_trials("a strict run", suites())?;
    }
    let nextest_args = UserArgs::new(&args.nextest);
    // Once a case has started, this holds off a signal for as long as it lives: to the very end.
    let execution = Execution::new(&project, &inventory.catalog, &nextest_args)?;
    let run = PlannedRun::new(
        &args,
        &project,
        &inventory,
        &devices,
        &execution,
        earlier.as_ref(),
    )?;

    // Open the outputs, and execute.
    let header = header(&run, timings.as_ref());
    let settings = Settings {
        perf: is_perf,
        ..settings(&args, &project, &devices)?
    };
    let with_progress_bar = !nextest_args.shows_nextest();
    let mut reporter = Reporter::start(
        &args,
        destination.path(),
        &header,
        &inventory.catalog,
        &run.plan,
        &run.seeds,
        with_progress_bar,
    )?;
    destination.retired.replaced();
    let mut tally = Tally::default();
    let recorder = Recorder {
        header: &header,
        reporter: &mut reporter,
        timings: timings.as_mut(),
        coverage: &mut tally,
    };
    let outcome = run.execute(&execution, &settings, recorder);

    // Report.
    let _stage = Stage::enter(debug_span!("report"));
    let mut problems = run.summarize(&reporter, outcome, timings.as_mut(), required);
    if let Some(path) = &args.coverage {
        match coverage::conclude(&run, &execution, &tally, path, &mut reporter) {
            // A shard may have no case that dispatches.
            Ok(has_any) if has_any || header.shard.is_some() => {}
            Ok(_) => problems.inconclusive = Some(Error::NothingCovered),
            Err(error) => problems.error = problems.error.or(Some(error)),
        }
    }
    let had_error = problems.error.is_some();
    let ending = reporter.conclude(problems)?;
    debug!(
        failures = ending.failures.len(),
        is_whole = ending.is_whole,
        "gave the verdict"
    );
    destination.finish(&ending, timings.as_ref())?;
    inventory.note_held_back();
    if !had_error && run.replaces_last_failures(&ending, earlier.as_ref()) {
        last_failures::save(&project, header, ending.failures);
    }
    Ok(ending.verdict.exit)
}

/// What the user has asked for, with all that `--failed` implies.
struct Request {
    args: RunArgs,
    filter: Filter,
    /// The failures that are to run again, under `--failed`.
    earlier: Option<Failures>,
}

impl Request {
    fn new(args: RunArgs, filter: Filter, is_perf: bool) -> Result<Self, Error> {
        let Some(file) = &args.failed else {
            return Ok(Self {
                args,
                filter,
                earlier: None,
            });
        };
        let earlier = last_failures::load(file.as_deref(), &args.source)?;
        let filter = earlier.complete_filter(filter)?;
        let args = earlier.complete_args(args, is_perf);
        for warning in earlier.warnings(&report::portable_flags(&args), is_perf) {
            terminal::warning(warning);
        }
        Ok(Self {
            args,
            filter,
            earlier: Some(earlier),
        })
    }
}
