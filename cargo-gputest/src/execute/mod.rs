//! From a plan to records: lays out the run's directory, starts nextest, and follows the journal.

mod journal;
mod schedule;
mod standing;
mod trials;

use std::cell::OnceCell;

use gputest_metadata::name;
use gputest_metadata::protocol::{RunDir, Settings};
use gputest_metadata::record::Record;
use gputest_metadata::shader_map::{Reached, ShaderMap};
use tracing::{debug, debug_span};

use journal::Journal;
use schedule::schedule;
pub use schedule::{DEFAULT_TIMEOUT, Limits, default_standing_jobs};
pub use standing::{StandingWorkers, TestKey};
pub use trials::{TrialDirectory, TrialServer};

use crate::catalog::Catalog;
use crate::discover::Project;
use crate::error::Error;
use crate::interrupt::{Deferral, Scratch};
use crate::nextest::{self, UserArgs, filterset};
use crate::plan::{Plan, Round};
use crate::terminal::Relay;
use crate::terminal::trace::Stage;
use crate::{files, interrupt, os};

/// A run that is ready to start. Dropping it ends its workers and removes its files.
pub struct Execution<'a> {
    project: &'a Project,
    catalog: &'a Catalog,
    user: &'a UserArgs,
    run_dir: RunDir,
    _directory: Scratch,
    /// This is taken as the first case starts, since from then on there are results to keep.
    deferral: OnceCell<Deferral>,
}

/// What a run tells while it lasts.
pub enum Event {
    /// A case has its final record.
    Ended(Box<Record>),
    /// A long case says how far it has got.
    Progress(String),
    /// Under `--coverage`, a case says what it has run.
    Reached(Reached),
}

impl<'a> Execution<'a> {
    /// Makes the run's directory.
    pub fn new(
        project: &'a Project,
        catalog: &'a Catalog,
        user: &'a UserArgs,
    ) -> Result<Self, Error> {
        let directory = Scratch::new(&RunDir::parent())?;
        debug!(path = ?directory.path(), "made the run's directory");
        Ok(Self {
            project,
            catalog,
            user,
            run_dir: RunDir(directory.path().to_owned()),
            _directory: directory,
            deferral: OnceCell::new(),
        })
    }

    /// Keeps only the tests that a filterset after `--` matches, if there is one.
    pub fn apply_user_filtersets(&self, plan: &mut Plan) -> Result<(), Error> {
        if self.user.filtersets.is_empty() {
            return Ok(());
        }
        // The filtersets also decide which skips are reported, so nextest must see those here.
        self.write_listings(plan, Skips::Listed)?;
        let matches = self.nextest().tests_in_user_filtersets()?;
        plan.retain_tests(self.catalog, |suite, test| {
            matches.contains(&(suite.to_owned(), test))
        });
        Ok(())
    }

    /// Runs a round, and hands over each event as it happens. Returns what nextest printed, if it
    /// saw a test fail.
    pub fn run(
        &self,
        round: &Round,
        limits: Limits,
        settings: &Settings,
        mut on_event: impl FnMut(Event) -> Result<(), Error>,
    ) -> Result<Option<String>, Error> {
        let Round { plan, seed, repeat } = round;
        let _stage = Stage::enter(debug_span!("round", seed, repeat));
        self.write_listings(plan, Skips::LeftOut)?;
        let settings = Settings {
            seed: *seed,
            ..settings.clone()
        };
        write_settings(&self.run_dir, &settings)?;
        let mut journal = Journal::create(self.run_dir.journal())?;

        // The listings alone are exact, so a selection that has no filterset runs all the same.
        let filterset = filterset::exact(self.catalog, &plan.cases());
        let schedule = schedule(plan, self.catalog, &self.project.config, limits);
        debug!(tests = plan.test_count(), jobs = schedule.jobs, groups = ?schedule.groups, "scheduled the round");

        let nextest = self.nextest();
        self.deferral.get_or_init(interrupt::defer);
        let suite_traces = self.relay_traces()?;
        let (child, trace) = nextest.start(&schedule, filterset.as_deref(), *repeat)?;
        let mut relays = nextest.relays()?;
        relays.extend(suite_traces);
        let status = interrupt::wait(child, trace, || {
            for relay in &mut relays {
                relay.show_new();
            }
            journal.read_new(&mut on_event)
        })?;
        // The next round has other settings, which a supervisor of this one would not read.
        os::stop_supervisors(&self.run_dir);
        journal.finish(&mut on_event)?;

        // After a signal, nextest's exit code says nothing of the tests.
        if interrupt::requested() || !nextest.saw_failures(status)? {
            return Ok(None);
        }
        Ok(Some(nextest.last_output()))
    }

    /// Gives what reads the map that a suite has left for the shader with some key.
    pub fn shader_maps(&self) -> impl Fn(&str) -> Result<ShaderMap, Error> + Sync {
        let run_dir = &self.run_dir;
        move |key| {
            let path = run_dir.shader_map(key);
            let map = serde_json::from_str(&files::read(&path)?).map_err(std::io::Error::from);
            map.map_err(Error::file("read", &path))
        }
    }

    /// Follows the file in which the suites' processes leave their traces, if any are asked for.
    fn relay_traces(&self) -> Result<Option<Relay>, Error> {
        if !gputest_metadata::trace::is_requested() {
            return Ok(None);
        }
        let path = self.run_dir.traces();
        files::create(&path)?;
        Ok(Some(Relay::to_stderr(&path)?))
    }

    fn nextest(&self) -> nextest::Run<'_> {
        nextest::Run {
            nextest: &self.project.nextest,
            build: &self.project.build,
            run_dir: &self.run_dir,
            user: self.user,
        }
    }

    fn write_listings(&self, plan: &Plan, skips: Skips) -> Result<(), Error> {
        for (index, suite) in self.catalog.suites.iter().enumerate() {
            let text = listing(plan, self.catalog, index, skips);
            files::write(&self.run_dir.listing(&suite.id), text)?;
        }
        Ok(())
    }
}

impl Drop for Execution<'_> {
    fn drop(&mut self) {
        // A round that ended in an error has not done this.
        os::stop_supervisors(&self.run_dir);
    }
}

fn write_settings(run_dir: &RunDir, settings: &Settings) -> Result<(), Error> {
    let json = serde_json::to_vec(settings)
        .map_err(std::io::Error::from)
        .map_err(Error::system("write the run's settings"))?;
    files::write(&run_dir.settings(), json)
}

/// Whether a listing holds the tests that the plan skips.
#[derive(Clone, Copy)]
enum Skips {
    Listed,
    LeftOut,
}

/// Gives what the suite with this index prints when nextest lists it.
fn listing(plan: &Plan, catalog: &Catalog, suite: usize, skips: Skips) -> String {
    let mut listing = String::new();
    for partition in &plan.partitions {
        let skipped = match skips {
            Skips::Listed => partition.skips.as_slice(),
            Skips::LeftOut => &[],
        };
        let ids = partition
            .runs
            .iter()
            .chain(skipped.iter().map(|(id, _)| id));
        for &id in ids.filter(|id| id.suite == suite) {
            listing += &name::on_device(&partition.device.label, catalog.case(id).name);
            listing += ": test\n";
        }
    }
    listing
}
