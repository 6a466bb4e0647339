//! Runs cases in this process.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

use gputest_metadata::config::{Expectation, Expected};
use gputest_metadata::device::Device;
use gputest_metadata::label::Label;
use gputest_metadata::outcome::{Failure, FailureKind, Outcome};
use gputest_metadata::protocol::Settings;
use gputest_metadata::warning::Warning;

use super::job::{Attempt, Job};
use super::{HarnessError, Scopes, settings};
use crate::declare::{Registry, Resolved};
use crate::gpu::{self, CaseRun, Session};

/// Leaves room for a hash and a seed in a file name of 255 bytes.
const LONGEST_DIRECTORY_NAME: usize = 200;

/// The suite's definitions and the adapters opened so far.
pub struct Runner {
    settings: Settings,
    registry: Registry,
    /// `cargo gputest` has checked each name against the catalog, or has been told not to.
    planned: bool,
    sessions: HashMap<String, (Device, Session)>,
}

impl Runner {
    pub fn new(scopes: Scopes) -> Result<Self, HarnessError> {
        Ok(Self {
            settings: settings::load()?,
            registry: Registry::new(scopes)?,
            planned: settings::run_dir().is_some(),
            sessions: HashMap::new(),
        })
    }

    /// Runs one case, and finds the expectation for it. `starting` is called once the device is
    /// open, just before the test's own code.
    pub fn run(&mut self, job: &Job, starting: impl FnOnce(Option<&Expectation>)) -> Attempt {
        let (outcome, expectation) = self.try_run(job, starting).unwrap_or_else(|failure| {
            (
                Outcome {
                    failure: Some(failure),
                    ..Outcome::default()
                },
                None,
            )
        });
        Attempt {
            outcome,
            expectation,
            ..Attempt::default()
        }
    }

    /// Adds a warning to a case that has ended. Under `--strict` it fails one that passed.
    pub fn warn(&self, outcome: &mut Outcome, warning: Warning) {
        if self.settings.config.strict && outcome.failure.is_none() {
            let message = warning.message.clone();
            outcome.failure = Some(Failure::new(FailureKind::Warning, message));
        }
        outcome.warnings.push(warning);
    }

    /// Whether the last case has left this process unfit for any other.
    pub fn is_spent(&self) -> bool {
        self.sessions
            .values()
            .any(|(_, session)| session.is_spent())
    }

    /// Whether earlier cases may have kept objects of another device than the job would get.
    pub fn would_mix_devices(&mut self, job: &Job) -> bool {
        // A case that cannot be built is left for `run` to report.
        let Ok(case) = self.resolve(job) else {
            return false;
        };
        let open = self.sessions.get(&job.device);
        open.is_some_and(|(_, session)| session.would_mix_devices(&case.requirements))
    }

    fn resolve(&mut self, job: &Job) -> Result<Resolved, Failure> {
        let mut case = self
            .registry
            .resolve(&job.name, self.planned)
            .map_err(setup_failure)?;
        if self.settings.perf {
            case.requirements = case.requirements.optional(gpu::Features::TIMESTAMP_QUERY);
        }
        Ok(case)
    }

    fn try_run(
        &mut self,
        job: &Job,
        starting: impl FnOnce(Option<&Expectation>),
    ) -> Result<(Outcome, Option<Expectation>), Failure> {
        let case = self.resolve(job)?;
        let timed = self.settings.perf;
        let (device, session) = match self.sessions.entry(job.device.clone()) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(slot) => {
                let device = find_device(&self.settings, &job.device)?;
                let session = Session::open(&device)?.sanitizing(self.settings.sanitize);
                slot.insert((device, session))
            }
        };
        if let Some(reason) = device.lacks(&case.requirements.needs()) {
            return Err(setup_failure(format!(
                "{} cannot run this case: it {reason}",
                job.device
            )));
        }
        session.prepare(&case.requirements)?;

        // A skipped case that runs all the same, under `--ignored`, is judged as any other.
        let expectation = self
            .settings
            .config
            .expectation(device, &case.name, &case.signature);
        let expectation = expectation.filter(|expectation| expectation.result != Expected::Skip);
        starting(expectation);

        let seed = job.seed(&self.settings);
        let directory = self
            .settings
            .save_buffers
            .as_deref()
            .map(|root| buffer_directory(root, job, seed));
        let run = CaseRun {
            name: &case.name,
            seed,
            save_buffers: directory.as_deref(),
            timed,
            strict: self.settings.config.strict,
        };
        Ok((
            session.run(&run, &case.requirements, &*case.body),
            expectation.cloned(),
        ))
    }
}

fn find_device(settings: &Settings, label: &str) -> Result<Device, Failure> {
    if let Some(planned) = settings.devices.iter().find(|device| device.label == label) {
        return Ok(planned.clone());
    }
    let backend = label.parse::<Label>().map_err(setup_failure)?.backend;
    let found = gpu::probe(backend)
        .into_iter()
        .find(|device| device.label == label);
    found.ok_or_else(|| {
        setup_failure(format!(
            "there is no adapter {label}: see `cargo gputest devices`"
        ))
    })
}

fn setup_failure(cause: impl ToString) -> Failure {
    Failure::new(FailureKind::Setup, cause.to_string())
}

/// `ROOT/SUITE/DEVICE/CASE`, with the seed added after the first repetition.
fn buffer_directory(root: &Path, job: &Job, seed: u64) -> PathBuf {
    let kept = &job.name[..job.name.floor_char_boundary(LONGEST_DIRECTORY_NAME)];
    let mut case = kept.replace('|', "~");
    if kept.len() < job.name.len() {
        case += &format!("~{:016x}", xxhash_rust::xxh3::xxh3_64(job.name.as_bytes()));
    }
    if job.repetition > 0 {
        case += &format!(".seed-{seed}");
    }
    root.join(job.suite.replace("::", "."))
        .join(&job.device)
        .join(case)
}
