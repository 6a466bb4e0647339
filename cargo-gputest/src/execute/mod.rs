//! From a plan to records: lays out the run's directory, starts nextest, and follows the journal.

mod journal;
mod schedule;

use std::cell::OnceCell;
use std::time::Duration;

use gputest_metadata::name;
use gputest_metadata::protocol::{RunDir, Settings};
use gputest_metadata::record::Record;

use journal::Journal;
use schedule::schedule;

use crate::catalog::Catalog;
use crate::discover::Project;
use crate::error::Error;
use crate::interrupt::{Deferral, Scratch};
use crate::nextest::{self, UserArgs, filterset};
use crate::plan::{Partition, Plan, Round};
use crate::terminal::Relay;
use crate::{files, interrupt, os};

/// A run that is ready to start. Dropping it ends its workers and removes its files.
pub struct Execution<'a> {
    project: &'a Project,
    catalog: &'a Catalog,
    user: &'a UserArgs,
    run_dir: RunDir,
    _directory: Scratch,
    /// Taken as the first case starts, since from then on there are results to keep.
    deferral: OnceCell<Deferral>,
}

/// `--jobs` and `--timeout`, where they were given.
#[derive(Clone, Copy)]
pub struct Pace {
    pub jobs: Option<usize>,
    pub timeout: Option<Duration>,
}

/// What a run tells while it lasts.
pub enum Event {
    Ended(Box<Record>),
    /// How far a long case says it has got.
    Progress(String),
}

impl<'a> Execution<'a> {
    pub fn new(
        project: &'a Project,
        catalog: &'a Catalog,
        user: &'a UserArgs,
    ) -> Result<Self, Error> {
        let directory = Scratch::new(&RunDir::parent())?;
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
    pub fn narrow(&self, plan: &mut Plan) -> Result<(), Error> {
        if !self.user.filtersets.is_empty() {
            self.write_listings(plan, true)?;
            let matches = self.nextest().users_matches()?;
            plan.retain(self.catalog, |suite, test| {
                matches.contains(&(suite.to_owned(), test))
            });
        }
        Ok(())
    }

    /// Runs a round, and hands over each event as it happens. Returns what nextest printed, if it
    /// saw a test fail.
    pub fn run(
        &self,
        Round { plan, seed, repeat }: &Round,
        Pace { jobs, timeout }: Pace,
        settings: &Settings,
        mut on_event: impl FnMut(Event) -> Result<(), Error>,
    ) -> Result<Option<String>, Error> {
        self.write_listings(plan, false)?;
        let json = serde_json::to_vec(&Settings {
            seed: *seed,
            ..settings.clone()
        })
        .map_err(std::io::Error::from);
        files::write(
            &self.run_dir.settings(),
            json.map_err(Error::system("write the run's settings"))?,
        )?;
        let mut journal = Journal::create(self.run_dir.journal())?;

        // The listings alone are exact, so a selection that has no filterset runs all the same.
        let filterset = filterset::exact(self.catalog, &plan.cases());
        let nextest = self.nextest();
        let schedule = schedule(plan, self.catalog, &self.project.config, jobs, timeout);
        self.deferral.get_or_init(interrupt::defer);
        let child = nextest.start(&schedule, filterset.as_deref(), *repeat)?;
        let mut relays = nextest.relays()?;
        let status = interrupt::wait(child, || {
            relays.iter_mut().for_each(Relay::show_new);
            journal.read_new(&mut on_event)
        })?;
        os::stop_supervisors(&self.run_dir);
        journal.finish(&mut on_event)?;
        if interrupt::requested() {
            return Ok(None);
        }
        Ok(nextest.saw_failures(status)?.then(|| nextest.said()))
    }

    fn nextest(&self) -> nextest::Run<'_> {
        let Project { nextest, build, .. } = self.project;
        nextest::Run {
            nextest,
            build,
            run_dir: &self.run_dir,
            user: self.user,
        }
    }

    fn write_listings(&self, plan: &Plan, with_skips: bool) -> Result<(), Error> {
        self.catalog
            .suites
            .iter()
            .enumerate()
            .try_for_each(|(index, suite)| {
                files::write(
                    &self.run_dir.listing(&suite.id),
                    listing(plan, self.catalog, index, with_skips),
                )
            })
    }
}

impl Drop for Execution<'_> {
    fn drop(&mut self) {
        os::stop_supervisors(&self.run_dir);
    }
}

/// What a suite prints when nextest lists it, with or without the tests that are skipped.
fn listing(plan: &Plan, catalog: &Catalog, suite: usize, with_skips: bool) -> String {
    let mut listing = String::new();
    for Partition {
        device,
        runs,
        skips,
    } in &plan.partitions
    {
        let skips = skips.iter().filter(|_| with_skips).map(|(id, _)| id);
        for id in runs.iter().chain(skips).filter(|id| id.suite == suite) {
            listing += &name::on_device(&device.label, catalog.case(*id).name);
            listing += ": test\n";
        }
    }
    listing
}
