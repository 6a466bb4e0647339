//! From a plan to records: lays out the run's directory, starts nextest, and follows the journal.

mod journal;

use gputest_metadata::protocol::{RunDir, Settings};
use gputest_metadata::record::Record;

use journal::Journal;

use crate::catalog::Catalog;
use crate::discover::Project;
use crate::error::Error;
use crate::nextest::{self, Schedule, UserArgs, filterset};
use crate::plan::Plan;
use crate::{files, interrupt};

/// A run that is ready to start. Dropping it ends its workers and removes its files.
pub struct Execution<'a> {
    project: &'a Project,
    catalog: &'a Catalog,
    user: &'a UserArgs,
    run_dir: RunDir,
    _directory: tempfile::TempDir,
}

/// What a run tells while it lasts.
pub enum Event {
    Ended(Box<Record>),
    /// How far a long case says it has got.
    Progress(String),
}

/// What nextest had to add to the records.
#[derive(Clone, Debug, Default)]
pub struct Finish {
    /// What it printed, if it saw a test fail.
    pub complaint: Option<String>,
}

impl<'a> Execution<'a> {
    pub fn new(
        project: &'a Project,
        catalog: &'a Catalog,
        user: &'a UserArgs,
    ) -> Result<Self, Error> {
        let directory = files::private_directory(&RunDir::parent())?;
        Ok(Self {
            project,
            catalog,
            user,
            run_dir: RunDir(directory.path().to_owned()),
            _directory: directory,
        })
    }

    /// Keeps only the tests that a filterset after `--` matches, if there is one.
    pub fn narrow(&self, plan: &mut Plan) -> Result<(), Error> {
        if !self.user.filtersets.is_empty() {
            self.write_listings(plan, true)?;
            let matches = self.nextest().users_matches()?;
            plan.retain(self.catalog, |suite, test| matches.contains(&(suite.to_owned(), test)));
        }
        Ok(())
    }

    /// Runs the plan, and hands over each event as it happens.
    pub fn run(
        &self,
        plan: &Plan,
        schedule: &Schedule,
        settings: &Settings,
        repeat: u32,
        mut on_event: impl FnMut(Event) -> Result<(), Error>,
    ) -> Result<Finish, Error> {
        self.write_listings(plan, false)?;
        let json = serde_json::to_vec(settings).map_err(std::io::Error::from);
        files::write(
            &self.run_dir.settings(),
            json.map_err(Error::system("write the run's settings"))?,
        )?;
        let mut journal = Journal::create(self.run_dir.journal())?;

        // The listings alone are exact, so a selection that has no filterset runs all the same.
        let filterset = filterset::exact(self.catalog, &plan.cases());
        let nextest = self.nextest();
        let child = nextest.start(schedule, filterset.as_deref(), repeat)?;
        let status = interrupt::wait(child, || journal.read_new(&mut on_event))?;
        self.stop_supervisors();
        journal.finish(&mut on_event)?;
        if interrupt::requested() {
            return Ok(Finish::default());
        }
        Ok(Finish { complaint: nextest.saw_failures(status)?.then(|| nextest.said()) })
    }

    fn nextest(&self) -> nextest::Run<'_> {
        let Project { nextest, build, .. } = self.project;
        nextest::Run { nextest, build, run_dir: &self.run_dir, user: self.user }
    }

    fn write_listings(&self, plan: &Plan, with_skips: bool) -> Result<(), Error> {
        self.catalog.suites.iter().enumerate().try_for_each(|(index, suite)| {
            files::write(
                &self.run_dir.listing(&suite.id),
                plan.listing(self.catalog, index, with_skips),
            )
        })
    }

    /// They would notice by themselves that nextest has gone, but only after we had returned.
    #[cfg(unix)]
    fn stop_supervisors(&self) {
        use std::io::Read;
        use std::os::unix::net::UnixStream;

        let files = std::fs::read_dir(&self.run_dir.0).into_iter().flatten().flatten();
        let sockets = files.map(|file| file.path()).filter(|path| RunDir::is_socket(path));
        let connections: Vec<_> =
            sockets.filter_map(|socket| UnixStream::connect(socket).ok()).collect();
        for connection in &connections {
            connection.shutdown(std::net::Shutdown::Write).ok();
        }
        for mut connection in &connections {
            let limit = Some(std::time::Duration::from_secs(10));
            connection.set_read_timeout(limit).and_then(|()| connection.read(&mut [0])).ok();
        }
    }

    #[cfg(not(unix))]
    fn stop_supervisors(&self) {}
}

impl Drop for Execution<'_> {
    fn drop(&mut self) {
        self.stop_supervisors();
    }
}
