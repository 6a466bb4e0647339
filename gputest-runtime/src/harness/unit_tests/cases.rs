//! Running all the cases of one function as a single test of libtest's.

use std::sync::{Condvar, LazyLock, Mutex, PoisonError};

use gputest_metadata::catalog::SuiteCatalog;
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
    devices: Vec<Device>,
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
    let mut jobs = Vec::new();
    for device in &suite.devices {
        jobs.extend(suite.jobs_on(device, family, location));
    }

    if jobs.is_empty() && suite.is_unsupported(family, location) {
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
        panic!("{failures} of {} GPU cases failed", jobs.len());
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
        let found = trials::find_devices(&wishes).map_err(|cause| report(cause.into()))?;
        let choice = wishes
            .choose(&found)
            .map_err(|error| Diagnostic::new(error.to_string()).help(error.help()))?;
        if choice.fell_back {
            show::say_uncaptured(format_args!("note: {}", trials::FELL_BACK));
        }

        let show_output = has_flag("--nocapture") || has_flag("--no-capture");
        Ok(Self {
            catalog,
            devices: choice.devices,
            runner: TrialRunner::new(UNIT_TESTS, settings, show_output),
            includes_opt_in: has_flag("--include-ignored"),
            running: Mutex::new(0),
            case_has_ended: Condvar::new(),
        })
    }

    /// The cases of one function that `device` is to run. The user is told of the others, since
    /// libtest cannot show a test as ignored once it has begun.
    fn jobs_on(&self, device: &Device, family: &str, location: &str) -> Vec<Job> {
        let config = &self.runner.settings.config;
        let mut jobs = Vec::new();
        let mut reasons_to_skip = Vec::new();
        for (index, case) in self.catalog.cases.iter().enumerate() {
            let signature = &self.catalog.signatures[case.signature];
            if signature.family != family || signature.location != location {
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
        // A function without cases is refused by the listing, so this guards against a false pass.
        assert!(total > 0, "no case was found for `{family}` at {location}");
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
    fn is_unsupported(&self, family: &str, location: &str) -> bool {
        let config = &self.runner.settings.config;
        self.catalog.cases.iter().any(|case| {
            let signature = self.catalog.signature(case);
            let traits = self.catalog.traits(case);
            let is_lacking = |device: &Device| device.lacks(&traits.needs).is_some();
            signature.family == family
                && signature.location == location
                && (self.includes_opt_in || !config.holds_back(traits))
                && self.devices.iter().any(is_lacking)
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
