//! Running all the cases of one function as a single test of libtest's.

use std::sync::{Condvar, LazyLock, Mutex, OnceLock, PoisonError};

use gputest_metadata::catalog::SuiteCatalog;
use gputest_metadata::choice::Wishes;
use gputest_metadata::device::Device;
use gputest_metadata::diagnostic::Diagnostic;
use gputest_metadata::protocol::unrun;
use gputest_metadata::text::harmless;
use gputest_metadata::warning::Warning;

use crate::declare::{Registry, strict_report};
use crate::harness::error::HarnessError;
use crate::harness::job::Job;
use crate::harness::trials::{self, TrialRunner};
use crate::harness::{UNIT_TESTS, settings, show, traces};
use crate::support::lock;

/// The first GPU test of a process sets this up, so a run of ordinary tests needs no GPU.
static SUITE: LazyLock<Result<UnitSuite, Diagnostic>> = LazyLock::new(UnitSuite::open);

/// What the GPU tests of one process share.
struct UnitSuite {
    catalog: SuiteCatalog,
    wishes: Wishes,
    /// The first test that needs these looks for them, so a run of host tests needs no GPU.
    adapters: OnceLock<Result<Vec<Device>, Diagnostic>>,
    runner: TrialRunner,
    /// Whether libtest was asked for ignored tests too, which here are the opt-in cases.
    includes_opt_in: bool,
    /// How many cases are running. libtest may have more threads than there should be workers.
    running: Mutex<usize>,
    case_has_ended: Condvar,
}

/// Runs the cases of the function of `family` at `location`, and panics if any of them fails.
#[track_caller]
pub fn run_cases(family: &str, location: &str) {
    let suite = match &*SUITE {
        Ok(suite) => suite,
        Err(report) => panic!("{}", harmless(&report.to_string())),
    };
    let cases = suite.cases_of(family, location);
    // A function without cases is refused by the listing, so this guards against a false pass.
    assert!(
        !cases.is_empty(),
        "no case was found for `{family}` at {location}"
    );
    let devices = match suite.devices_for(&cases) {
        Ok(devices) => devices,
        Err(report) => panic!("{}", harmless(&report.to_string())),
    };
    let mut jobs = Vec::new();
    for device in &devices {
        jobs.extend(suite.jobs_on(device, family, &cases));
    }

    if jobs.is_empty() && suite.is_unsupported(&cases, &devices) {
        let message = format!(
            "no device can run any case of `{family}`, and libtest cannot show that as ignored\n\
             help: run it with `cargo gputest`, which counts it as skipped"
        );
        let warning = Warning::new(unrun::KIND, message);
        if suite.runner.settings.config.strict {
            panic!("{}", harmless(&strict_report(&warning).to_string()));
        }
        show::say_uncaptured(format_args!("warning: {warning}"));
    }

    let mut failures = 0;
    for job in &jobs {
        if let Err(failed) = suite.run(job) {
            let report = failed.message().unwrap_or_default();
            println!("---- {} ----\n{report}\n", job.test_name());
            failures += 1;
        }
    }
    let warnings = std::mem::take(&mut *suite.runner.warnings());
    for warning in warnings {
        show::say_uncaptured(format_args!("warning: {warning}"));
    }
    if failures > 0 {
        panic!("{failures} of {} cases failed", jobs.len());
    }
}

impl UnitSuite {
    fn open() -> Result<Self, Diagnostic> {
        let report = |error: HarnessError| error.diagnostic();
        traces::start_in_runner();
        let settings = settings::load().map_err(report)?;
        let mut catalog = Registry::new(UNIT_TESTS)
            .and_then(|registry| registry.catalog())
            .map_err(|error| error.diagnostic())?;
        settings.config.categorize(&mut catalog);

        let wishes = trials::read_wishes(&settings.config).map_err(report)?;
        let show_output = has_flag("--nocapture") || has_flag("--no-capture");
        Ok(Self {
            catalog,
            wishes,
            adapters: OnceLock::new(),
            runner: TrialRunner::new(UNIT_TESTS, settings, show_output),
            includes_opt_in: has_flag("--include-ignored"),
            running: Mutex::new(0),
            case_has_ended: Condvar::new(),
        })
    }

    /// The indices of the cases of one function.
    fn cases_of(&self, family: &str, location: &str) -> Vec<usize> {
        let mut indices = Vec::new();
        for (index, case) in self.catalog.cases.iter().enumerate() {
            let signature = self.catalog.signature(case);
            if signature.family == family && signature.location == location {
                indices.push(index);
            }
        }
        indices
    }

    /// The devices on which these cases run or are skipped.
    fn devices_for(&self, cases: &[usize]) -> Result<Vec<Device>, Diagnostic> {
        let is_on_host =
            |&index: &usize| self.catalog.traits(&self.catalog.cases[index]).needs.host;
        let has_host_cases = cases.iter().any(is_on_host);
        let has_gpu_cases = !cases.iter().all(is_on_host);
        if let Some(note) = trials::left_out_note(&self.wishes, has_gpu_cases, has_host_cases) {
            show::say_uncaptured(format_args!("note: {note}"));
        }
        let mut devices = Vec::new();
        if has_gpu_cases && self.wishes.allow_adapters() {
            devices = self.adapters.get_or_init(|| self.find_adapters()).clone()?;
        }
        if has_host_cases && self.wishes.allow_the_host() {
            devices.push(Device::host());
        }
        Ok(devices)
    }

    fn find_adapters(&self) -> Result<Vec<Device>, Diagnostic> {
        let found = trials::find_devices(&self.wishes)
            .map_err(|cause| HarnessError::from(cause).diagnostic())?;
        let choice = self
            .wishes
            .choose(&found)
            .map_err(|error| Diagnostic::new(error.to_string()).help(error.help()))?;
        if choice.fell_back {
            show::say_uncaptured(format_args!("note: {}", trials::FELL_BACK));
        }
        Ok(choice.devices)
    }

    /// Those of a function's `cases` that `device` is to run. The user is told of those that it
    /// skips, since libtest cannot show a test as ignored once it has begun.
    fn jobs_on(&self, device: &Device, family: &str, cases: &[usize]) -> Vec<Job> {
        let config = &self.runner.settings.config;
        let mut jobs = Vec::new();
        let mut reasons_to_skip = Vec::new();
        for &index in cases {
            let case = &self.catalog.cases[index];
            if !device.takes(&self.catalog.traits(case).needs) {
                continue;
            }
            if let Some(reason) = config.skip_reason(device, &self.catalog, index) {
                reasons_to_skip.push(reason.to_string());
            } else if config.holds_back(self.catalog.traits(case)) && !self.includes_opt_in {
                reasons_to_skip.push("it is opt-in, and needs `--include-ignored`".to_owned());
            } else {
                jobs.push(Job {
                    device: device.label.clone(),
                    name: case.name.clone(),
                    ..Job::default()
                });
            }
        }
        let total = jobs.len() + reasons_to_skip.len();
        if let Some(reason) = reasons_to_skip.first() {
            show::say_uncaptured(format_args!(
                "note: {} skips {} of the {total} cases of `{family}`. The first one's reason: {reason}",
                device.label,
                reasons_to_skip.len(),
            ));
        }
        jobs
    }

    /// Whether a function has a case that is wanted, and for which some device lacks something.
    /// The user has asked for every other kind of skip.
    fn is_unsupported(&self, cases: &[usize], devices: &[Device]) -> bool {
        let config = &self.runner.settings.config;
        cases.iter().any(|&index| {
            let traits = self.catalog.traits(&self.catalog.cases[index]);
            let is_lacking = |device: &Device| {
                device.takes(&traits.needs) && device.lacks(&traits.needs).is_some()
            };
            (self.includes_opt_in || !config.holds_back(traits)) && devices.iter().any(is_lacking)
        })
    }

    /// Runs a case as soon as there is room for it.
    fn run(&self, job: &Job) -> Result<(), libtest_mimic::Failed> {
        let is_full = |running: &mut usize| *running == self.runner.most_threads();
        let mut running = self
            .case_has_ended
            .wait_while(lock(&self.running), is_full)
            .unwrap_or_else(PoisonError::into_inner);
        *running += 1;
        drop(running);

        let result = self.runner.run(job);
        *lock(&self.running) -= 1;
        self.case_has_ended.notify_one();
        result
    }
}

fn has_flag(flag: &str) -> bool {
    std::env::args_os().any(|arg| arg == flag)
}
