//! Runs cases in this process. It is the only part of the harness that uses a device.

use std::cell::Cell;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

use gputest_metadata::config::{Expectation, Expected};
use gputest_metadata::device::Device;
use gputest_metadata::diagnostic::{Diagnostic, Relation};
use gputest_metadata::label::Label;
use gputest_metadata::outcome::{Failure, FailureKind, Outcome};
use gputest_metadata::protocol::Settings;
use gputest_metadata::warning::Warning;
use tracing::debug;
use tracing_subscriber::filter::LevelFilter;

use super::error::HarnessError;
use super::job::{Job, JobResult};
use super::{ModulePaths, case_log, reached, settings};
use crate::api::{Features, Gpu, Host, TestBody};
use crate::declare::{Registry, ResolvedCase};
use crate::origin::{self, edits};
use crate::probe::probe;
use crate::run::{CaseRun, DeviceId, HostSession, Session};

/// This leaves room for a hash and a seed in a file name of 255 bytes.
const LONGEST_DIRECTORY_NAME: usize = 200;

/// The suite's definitions and the adapters opened so far.
pub struct Runner {
    settings: Settings,
    registry: Registry,
    /// Whether `cargo gputest` has checked each name against the catalog, or has been told not to.
    planned: bool,
    /// The level from which the user wants every case to print its log.
    log_level: Option<LevelFilter>,
    /// The open adapters, by label.
    adapters: HashMap<String, OpenAdapter>,
    host: HostSession,
}

struct OpenAdapter {
    device: Device,
    session: Session,
}

impl Runner {
    /// Reads the run's settings. No adapter is opened until a case needs it.
    pub fn new(modules: ModulePaths) -> Result<Self, HarnessError> {
        let settings = settings::load()?;
        Ok(Self {
            host: HostSession::new(settings.sanitize),
            settings,
            registry: Registry::new(modules)?,
            planned: settings::run_dir().is_some(),
            log_level: case_log::requested_level()?,
            adapters: HashMap::new(),
        })
    }

    /// Runs one case, and finds the expectation for it. `on_start` is given that and the open
    /// devices, just before the test's own code.
    pub fn run(
        &mut self,
        job: &Job,
        on_start: impl FnOnce(Option<&Expectation>, Vec<DeviceId>),
    ) -> JobResult {
        debug!(test = %job.test_name(), seed = job.seed(&self.settings), "running the case");
        if self.settings.watch {
            edits::begin_case(&job.edits);
        }
        let mut result = self
            .try_run(job, on_start)
            .unwrap_or_else(JobResult::failed);
        if self.settings.watch {
            result.outcome.has_current_text = edits::end_case();
            result.outcome.may_have_kept_results = edits::may_have_kept_results(&job.name);
            result.outcome.taken_edits = edits::taken();
        }
        debug!(
            test = %job.test_name(),
            seconds = result.outcome.seconds,
            failure = ?result.outcome.failure_kind(),
            "the case has ended"
        );
        result
    }

    /// Adds a warning to a case that has ended. Under `--strict` it fails one that passed.
    pub fn warn(&self, outcome: &mut Outcome, kind: &str, report: Diagnostic) {
        outcome.warnings.push(Warning::of(kind, &report));
        match &mut outcome.failure {
            None if self.settings.config.strict => {
                outcome.failure = Some(Failure::of(FailureKind::Warning, report));
            }
            // The report of such a failure is the only place where the case's warnings are shown.
            Some(failure) if failure.kind == FailureKind::Warning => {
                failure.diagnostic.relate(Relation::Warning, report);
            }
            None | Some(_) => {}
        }
    }

    /// Whether the last case has left this process unfit for any other.
    pub fn is_spent(&self) -> bool {
        let mut adapters = self.adapters.values();
        self.host.is_spent() || adapters.any(|adapter| adapter.session.is_spent())
    }

    /// The device that the job needs, if its adapter is open and that device is not.
    pub fn device_to_open(&mut self, job: &Job) -> Option<DeviceId> {
        // A case that cannot be built is left for `run` to report.
        let case = self.resolve(job).ok()?;
        let session = &self.adapters.get(&job.device)?.session;
        let device = session.device_id(&case_run(&self.settings, job, &case), &case.requirements);
        (!session.open_devices().contains(&device)).then_some(device)
    }

    /// Whether earlier cases may have kept objects of another device than the job would get, or
    /// pipelines from before its edits.
    pub fn would_mix_devices(&mut self, job: &Job) -> bool {
        // A case that cannot be built is left for `run` to report.
        let Ok(case) = self.resolve(job) else {
            return false;
        };
        let Some(adapter) = self.adapters.get(&job.device) else {
            return false;
        };
        if adapter.session.was_exposed() && edits::would_change(&job.edits) {
            return true;
        }
        let run = case_run(&self.settings, job, &case);
        adapter.session.would_mix_devices(&run, &case.requirements)
    }

    fn resolve(&mut self, job: &Job) -> Result<ResolvedCase, Failure> {
        let mut case = self
            .registry
            .resolve(&job.name, self.planned)
            .map_err(|error| Failure::of(FailureKind::Setup, error.diagnostic()))?;
        if self.settings.perf {
            case.requirements = case.requirements.optional(Features::TIMESTAMP_QUERY);
        }
        Ok(case)
    }

    /// An error means that the test's own code never began.
    fn try_run(
        &mut self,
        job: &Job,
        on_start: impl FnOnce(Option<&Expectation>, Vec<DeviceId>),
    ) -> Result<JobResult, Failure> {
        let case = self.resolve(job)?;
        let settings = &self.settings;
        let seed = job.seed(settings);
        let mut directory = settings
            .save_buffers
            .as_deref()
            .map(|root| buffer_directory(root, job, seed));
        let mut log_level = self.log_level;
        if job.is_for_its_log {
            log_level = Some(LevelFilter::DEBUG);
            // The files of the run that failed must stay.
            directory = None;
        }
        let run = CaseRun {
            save_buffers: directory.as_deref(),
            ..case_run(settings, job, &case)
        };
        // The body may run several times, and would log the same each time.
        let level_of_next_run = Cell::new(log_level);
        let log_first_run_only = || match level_of_next_run.take() {
            Some(level) => case_log::start(level),
            None => case_log::pause(),
        };

        let expectation;
        let mut outcome = match &case.body {
            TestBody::Gpu(body) => {
                let OpenAdapter { device, session } = match self.adapters.entry(job.device.clone())
                {
                    Entry::Occupied(entry) => entry.into_mut(),
                    Entry::Vacant(entry) => entry.insert(OpenAdapter::open(settings, &job.device)?),
                };
                expectation = admit(settings, device, &case)?;
                session.prepare(&run, &case.requirements)?;
                on_start(expectation, session.open_devices());
                let outcome = session.run(&run, &case.requirements, &|run| {
                    log_first_run_only();
                    body(&Gpu::new(run));
                });
                if let Some(reached) = session.take_reached()
                    && !job.is_for_its_log
                {
                    reached::report(reached).map_err(|cause| {
                        let headline = format!("cannot record its coverage: {cause}");
                        Failure::new(FailureKind::Setup, headline)
                    })?;
                }
                outcome
            }
            TestBody::Host(body) => {
                expectation = admit(settings, &host_with_label(&job.device)?, &case)?;
                on_start(expectation, Vec::new());
                self.host.run(&run, &|run| {
                    log_first_run_only();
                    body(&Host::new(run));
                })
            }
        };
        case_log::pause();
        if let Some(observed) = &mut outcome.observed {
            observed.domains = case.domains;
        }
        Ok(JobResult {
            outcome,
            expectation: expectation.cloned(),
            ..JobResult::default()
        })
    }
}

impl OpenAdapter {
    fn open(settings: &Settings, label: &str) -> Result<Self, Failure> {
        let device = device_with_label(settings, label)?;
        let session = Session::open(&device)?
            .sanitizing(settings.sanitize)
            .with_coverage(settings.coverage)
            .taking_edits(settings.watch)
            .letting_libraries_print(origin::package_prints())
            .with_host_clock(settings.host_clock)
            .with_sanitize_rules(settings.config.sanitize.clone());
        Ok(Self { device, session })
    }
}

/// How a job's case is to run, but for where it saves its buffers.
fn case_run<'a>(settings: &Settings, job: &Job, case: &'a ResolvedCase) -> CaseRun<'a> {
    CaseRun {
        name: &case.name,
        seed: job.seed(settings),
        save_buffers: None,
        timed: settings.perf && !job.is_for_its_log,
        strict: settings.config.strict,
        variation: case.variation,
        is_trial: settings.trials,
    }
}

/// Refuses a case that the device cannot run, and finds the expectation for any other.
fn admit<'a>(
    settings: &'a Settings,
    device: &Device,
    case: &ResolvedCase,
) -> Result<Option<&'a Expectation>, Failure> {
    if let Some(reason) = device.lacks(&case.requirements.needs()) {
        let message = format!("{} cannot run this case ({reason})", device.label);
        return Err(Failure::new(FailureKind::Setup, message));
    }
    // A skipped case that runs all the same, under `--ignored`, is judged as any other.
    Ok(settings
        .config
        .expectation(device, &case.name, &case.signature)
        .filter(|expectation| expectation.result != Expected::Skip))
}

/// An older subcommand plans a host case on its adapters, where a pass would be taken for a GPU's.
fn host_with_label(label: &str) -> Result<Device, Failure> {
    let host = Device::host();
    if label != host.label {
        let message = format!("{label} cannot run this case: it needs the host");
        return Err(Failure::new(FailureKind::Setup, message)
            .help("upgrade cargo-gputest, since this one may know of no host cases"));
    }
    Ok(host)
}

fn device_with_label(settings: &Settings, label: &str) -> Result<Device, Failure> {
    if let Some(planned) = settings.devices.iter().find(|device| device.label == label) {
        return Ok(planned.clone());
    }
    // Under plain cargo and nextest there is no plan, and the label is all that is known.
    let parsed = label
        .parse::<Label>()
        .map_err(|error| Failure::new(FailureKind::Setup, error.to_string()))?;
    for device in probe(parsed.backend) {
        if device.label == label {
            return Ok(device);
        }
    }
    let failure = Failure::new(FailureKind::Setup, format!("there is no adapter {label}"));
    Err(failure.help("`cargo gputest devices` lists the adapters and their labels"))
}

/// `ROOT/SUITE/DEVICE/CASE`, with the seed added after the first repetition.
fn buffer_directory(root: &Path, job: &Job, seed: u64) -> PathBuf {
    let kept = &job.name[..job.name.floor_char_boundary(LONGEST_DIRECTORY_NAME)];
    // Windows allows neither `|` nor `:` in the name of a file.
    let suite = job.suite.replace("::", ".");
    let mut case = kept.replace('|', "~");
    if kept.len() < job.name.len() {
        // Two long names may differ only in what was cut off.
        case += &format!("~{:016x}", xxhash_rust::xxh3::xxh3_64(job.name.as_bytes()));
    }
    if job.repetition > 0 {
        case += &format!(".seed-{seed}");
    }
    root.join(suite).join(&job.device).join(case)
}
