//! A run whose plan is made, and the stages from there to its verdict.

use std::path::{Path, PathBuf};

use gputest_metadata::protocol::Settings;
use tracing::{debug, debug_span};

use crate::args::RunArgs;
use crate::commands::inventory::Inventory;
use crate::coverage::Tally;
use crate::devices::Devices;
use crate::discover::Project;
use crate::error::Error;
use crate::execute::{Event, Execution, Limits};
use crate::failed::Failures;
use crate::plan::{Plan, Seeds};
use crate::report::{Ending, Reporter, Rerun, RunProblems, Timings};
use crate::results::Header;
use crate::terminal::trace::Stage;
use crate::{interrupt, terminal};

/// All that is settled before the first case starts.
pub struct PlannedRun<'a> {
    pub args: &'a RunArgs,
    pub project: &'a Project,
    pub inventory: &'a Inventory,
    pub devices: &'a Devices,
    pub plan: Plan,
    pub seeds: Seeds,
}

/// How the rounds of a run went, apart from their records.
#[derive(Default)]
pub struct RoundsOutcome {
    /// The error that stopped them.
    pub error: Option<Error>,
    /// What nextest printed in the first round in which it saw a test fail.
    pub nextest_output: Option<String>,
}

impl<'a> PlannedRun<'a> {
    /// Plans the selection on the devices, and narrows that by the filtersets after `--` and to the
    /// `earlier` failures, where there are any.
    pub fn new(
        args: &'a RunArgs,
        project: &'a Project,
        inventory: &'a Inventory,
        devices: &'a Devices,
        execution: &Execution<'_>,
        earlier: Option<&Failures>,
    ) -> Result<Self, Error> {
        let _stage = Stage::enter(debug_span!("plan"));
        let catalog = &inventory.catalog;
        let shard = args.select.partition;
        let mut plan = Plan::new(
            catalog,
            &project.config,
            &inventory.selection,
            shard,
            devices,
        );
        execution.apply_user_filtersets(&mut plan)?;

        let mut seeds = Seeds::Consecutive {
            first: args.seed,
            count: args.repeat.get(),
        };
        if let Some(earlier) = earlier {
            let retry = earlier.retry_plan(plan, catalog);
            for class in &retry.missing_classes {
                terminal::note(format_args!(
                    "some cases failed on {class}, which this run lacks"
                ));
            }
            plan = retry.plan;
            seeds = retry.seeds;
        }
        debug!(tests = plan.test_count(), "made the plan");
        Ok(Self {
            args,
            project,
            inventory,
            devices,
            plan,
            seeds,
        })
    }

    pub fn limits(&self) -> Limits {
        Limits {
            jobs: self.args.jobs.map(usize::from),
            timeout: self.args.timeout,
        }
    }

    /// Runs the plan, and hands each event to `recorder`. The skipped cases come first.
    pub fn execute(
        &self,
        execution: &Execution<'_>,
        settings: &Settings,
        mut recorder: Recorder<'_, '_>,
    ) -> RoundsOutcome {
        let _stage = Stage::enter(debug_span!("execute"));
        // The output files exist by now, so an error must go into the verdict that they carry.
        let mut outcome = RoundsOutcome::default();
        for record in self
            .plan
            .skipped(&self.inventory.catalog, recorder.header.seed)
        {
            if let Err(error) = recorder.reporter.add(record) {
                outcome.error = Some(error);
                return outcome;
            }
        }

        let limits = self.limits();
        for round in self.seeds.rounds(&self.plan) {
            if interrupt::requested() {
                break;
            }
            match execution.run(&round, limits, settings, |event| recorder.add(event)) {
                Ok(output) => outcome.nextest_output = outcome.nextest_output.or(output),
                Err(error) => {
                    outcome.error = Some(error);
                    break;
                }
            }
        }
        outcome
    }

    /// Prints the summary and the timings, and gathers all that counts against the run beside its
    /// records. Each of the `required` failures counts if it is no longer declared.
    pub fn summarize(
        &self,
        reporter: &Reporter<'_>,
        outcome: RoundsOutcome,
        timings: Option<&mut Timings>,
        required: Option<&Failures>,
    ) -> RunProblems {
        let was_stopped = outcome.error.is_some() || interrupt::requested();
        let rerun = Rerun::new(self.args, self.inventory.adhoc.names.clone());
        reporter.summarize(&rerun, was_stopped);

        let mut problems = RunProblems {
            error: outcome.error,
            complaint: outcome.nextest_output,
            ..RunProblems::default()
        };
        if let Some(timings) = timings {
            // The timings so far are printed even after an error, which stays the one to report.
            if let Err(error) = timings.print() {
                problems.error.get_or_insert(error);
            }
            problems.inconclusive = timings.lack_of_comparison();
        }
        if let Some(required) = required {
            let vanished = required.vanished(&self.inventory.catalog, &self.project.scope);
            problems.vanished.extend(vanished);
        }
        problems
    }

    /// Whether this run's failures are to be the ones that the next `--failed` takes.
    pub fn replaces_last_failures(&self, ending: &Ending, earlier: Option<&Failures>) -> bool {
        if self.args.source.archive_file.is_some() {
            return false;
        }
        match earlier {
            // A failure that `--failed` did not get to is still one of the last.
            Some(earlier) => {
                ending.is_whole && earlier.are_all_in(&self.plan, &self.inventory.catalog)
            }
            None => true,
        }
    }
}

/// Gathers what the suites are told of a run, and makes the directory of `--save-buffers`.
pub fn settings(args: &RunArgs, project: &Project, devices: &Devices) -> Result<Settings, Error> {
    let save_buffers = match &args.save_buffers {
        Some(directory) => Some(make_buffer_directory(directory)?),
        None => None,
    };
    let mut config = project.config.clone();
    config.strict |= args.strict;
    let mut adapters = devices.all.clone();
    adapters.retain(|device| !device.is_host());
    Ok(Settings {
        devices: adapters,
        config,
        seed: args.seed,
        isolate: args.isolate,
        save_buffers,
        perf: false,
        host_clock: args.host_clock,
        sanitize: args.sanitize,
        coverage: args.coverage.is_some(),
        trials: false,
        // An older suite would refuse the setting.
        keeps_output: args.verbose && project.suites.iter().all(|suite| suite.serves_trials),
        watch: args.watch,
    })
}

/// Where the events of a run go.
pub struct Recorder<'a, 'run> {
    pub header: &'a Header,
    pub reporter: &'a mut Reporter<'run>,
    /// Only `perf` has these.
    pub timings: Option<&'a mut Timings>,
    pub coverage: &'a mut Tally,
}

impl Recorder<'_, '_> {
    fn add(&mut self, event: Event) -> Result<(), Error> {
        match event {
            Event::Ended(mut record) => {
                // The timings see a record first, since a baseline may fail it.
                if let Some(timings) = &mut self.timings
                    && let Some(device) = self.header.device(&record.device)
                {
                    timings.add(device, &mut record);
                }
                self.reporter.add(*record)
            }
            Event::Progress(text) => {
                self.reporter.progress(text);
                Ok(())
            }
            Event::Reached(reached) => {
                self.coverage.add(reached);
                Ok(())
            }
        }
    }
}

fn make_buffer_directory(directory: &Path) -> Result<PathBuf, Error> {
    std::fs::create_dir_all(directory).map_err(Error::file("make", directory))?;
    // The path must be absolute, since each suite runs in its own package's directory.
    std::path::absolute(directory).map_err(Error::file("make", directory))
}
