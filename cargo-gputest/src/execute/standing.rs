//! Running a plan again and again in workers that stay, for `--watch`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::Duration;

use gputest_metadata::protocol::Settings;
use gputest_metadata::trial::{Answer, Edit, Request};

use super::schedule::{DEFAULT_TIMEOUT, Limits, default_standing_jobs};
use super::trials::{TrialDirectory, TrialServer};
use crate::catalog::{CaseId, Catalog};
use crate::discover::Project;
use crate::error::Error;
use crate::plan::Plan;

/// A batch gets a worker for each so many cases, up to `--jobs`.
const CASES_PER_WORKER: usize = 8;

const NO_TIMEOUT: Duration = Duration::from_hours(24 * 365);

/// A case by the label of its device, its suite and its name, all of which outlast a build.
pub type TestKey = (String, String, String);

/// The workers of one build.
pub struct StandingWorkers<'a> {
    project: &'a Project,
    catalog: &'a Catalog,
    limits: Limits,
    is_isolating: bool,
    /// By the label of their device and the index of their suite.
    servers: BTreeMap<(String, usize), Vec<TrialServer>>,
    /// By the label of its device, which of those servers has run a case. It runs there again, since
    /// only that worker can tell whether the case has kept something from before an edit.
    homes: BTreeMap<(String, CaseId), usize>,
    directory: TrialDirectory,
}

/// Cases of one suite that run on one device, side by side unless they are heavy.
struct Batch<'a> {
    device: &'a str,
    cases: Vec<CaseId>,
    is_heavy: bool,
}

impl<'a> StandingWorkers<'a> {
    pub fn new(
        project: &'a Project,
        catalog: &'a Catalog,
        settings: &Settings,
        limits: Limits,
    ) -> Result<Self, Error> {
        Ok(Self {
            project,
            catalog,
            limits,
            is_isolating: settings.isolate,
            servers: BTreeMap::new(),
            homes: BTreeMap::new(),
            directory: TrialDirectory::new(project, settings)?,
        })
    }

    /// Runs the plan with `edits`, and the cases of `first` before the others. No case starts once
    /// `stop` is set.
    pub fn run(
        &mut self,
        plan: &Plan,
        first: &BTreeSet<TestKey>,
        edits: &[Edit],
        stop: &AtomicBool,
        mut on_answer: impl FnMut(Answer) -> Result<(), Error>,
    ) -> Result<(), Error> {
        for batch in self.batches(plan, first) {
            if stop.load(Relaxed) {
                break;
            }
            self.run_batch(&batch, edits, stop, &mut on_answer)?;
        }
        Ok(())
    }

    fn batches<'p>(&self, plan: &'p Plan, first: &BTreeSet<TestKey>) -> Vec<Batch<'p>> {
        let mut sorted: BTreeMap<_, Vec<CaseId>> = BTreeMap::new();
        for (position, partition) in plan.partitions.iter().enumerate() {
            for &id in &partition.runs {
                let case = self.catalog.case(id);
                let label = partition.device.label.clone();
                let is_later =
                    !first.contains(&(label, case.suite.to_owned(), case.name.to_owned()));
                let is_heavy = case.traits.needs.exclusive || case.traits.needs.memory > 0;
                sorted
                    .entry((is_later, position, id.suite, is_heavy))
                    .or_default()
                    .push(id);
            }
        }
        let batch = |((_, position, _, is_heavy), cases): ((bool, usize, usize, bool), _)| Batch {
            device: &plan.partitions[position].device.label,
            cases,
            is_heavy,
        };
        sorted.into_iter().map(batch).collect()
    }

    fn run_batch(
        &mut self,
        batch: &Batch<'_>,
        edits: &[Edit],
        stop: &AtomicBool,
        on_answer: &mut impl FnMut(Answer) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let request = &self.requester(batch.device, edits);
        let mut jobs = self.limits.jobs.unwrap_or_else(default_standing_jobs);
        // Each worker compiles an edited shader for itself, which takes longer than a few cases do.
        jobs = jobs.min(batch.cases.len().div_ceil(CASES_PER_WORKER));
        if batch.is_heavy {
            jobs = 1;
        }
        let suite = batch.cases[0].suite;
        let servers = self
            .servers
            .entry((batch.device.to_owned(), suite))
            .or_default();
        while servers.len() < jobs {
            servers.push(self.directory.start(&self.project.suites[suite])?);
        }

        let mut at_home = vec![Vec::new(); servers.len()];
        let mut homeless = Vec::new();
        for &id in &batch.cases {
            match self.homes.get(&(batch.device.to_owned(), id)) {
                Some(&home) => at_home[home].push(id),
                None => homeless.push(id),
            }
        }
        let homeless = &Mutex::new(homeless.into_iter());
        std::thread::scope(|scope| {
            let (sender, answers) = mpsc::channel();
            for (home, (server, own)) in servers.iter_mut().zip(at_home).enumerate() {
                let sender = sender.clone();
                let adopt = move || {
                    let mut homeless = homeless.lock().unwrap_or_else(PoisonError::into_inner);
                    if home < jobs { homeless.next() } else { None }
                };
                let mut cases = own.into_iter().chain(std::iter::from_fn(adopt));
                scope.spawn(move || {
                    while !stop.load(Relaxed)
                        && let Some(id) = cases.next()
                    {
                        let answer = server.run(&request(id));
                        // Sending fails once an error has ended the run.
                        if sender.send((id, home, answer)).is_err() {
                            break;
                        }
                    }
                });
            }
            drop(sender);
            for (id, home, answer) in answers {
                self.homes.insert((batch.device.to_owned(), id), home);
                on_answer(answer?)?;
            }
            Ok(())
        })
    }

    /// Gives what makes the request for a case.
    fn requester<'b>(
        &self,
        device: &'b str,
        edits: &'b [Edit],
    ) -> impl Fn(CaseId) -> Request + use<'a, 'b> {
        let Self {
            project,
            catalog,
            limits,
            is_isolating,
            ..
        } = *self;
        move |id| {
            let case = catalog.case(id);
            let mut timeout = limits.timeout.unwrap_or(DEFAULT_TIMEOUT);
            // As in any run, only `--timeout` limits an opt-in case.
            if limits.timeout.is_none() && project.config.holds_back(case.traits) {
                timeout = NO_TIMEOUT;
            }
            Request {
                suite: case.suite.to_owned(),
                device: device.to_owned(),
                name: case.name.to_owned(),
                seconds: timeout.as_secs_f64(),
                needs_new_worker: is_isolating,
                edits: edits.to_vec(),
            }
        }
    }
}
