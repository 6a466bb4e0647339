//! A suite under plain `cargo test`, and its listing under plain nextest: with no plan to follow,
//! the suite chooses its own devices and skips.

use std::process::{Command, ExitCode};
use std::sync::Arc;

use gputest_metadata::catalog::SuiteCatalog;
use gputest_metadata::choice::{ChoiceError, SoftwareRule, Wanted, Wishes};
use gputest_metadata::device::Device;
use gputest_metadata::protocol::{NO_DEVICE_TEST, Settings};
use gputest_metadata::{name, query};
use libtest_mimic::{Arguments, Failed, Trial};

use super::job::Job;
use super::runner::Runner;
use super::warm::Workers;
use super::{FAILED, HarnessError, Scopes, settings};
use crate::declare::Registry;

/// Backends and labels, as `--backend` takes them.
const BACKEND_VARIABLE: &str = "GPUTEST_BACKEND";

/// More open devices than this only queue in the driver.
const MOST_THREADS: usize = 8;

pub fn main(scopes: Scopes) -> Result<ExitCode, HarnessError> {
    let mut args = Arguments::from_args();
    let settings = settings::load()?;
    let mut catalog = Registry::new(scopes)?.catalog()?;
    settings.config.categorize(&mut catalog);

    // `cargo test NAME` starts every test binary, and a name meant for another needs no GPU.
    if args.filter.as_deref().is_some_and(|filter| !may_mean_us(filter, &catalog)) {
        return Ok(libtest_mimic::run(&args, Vec::new()).exit_code());
    }
    let devices = match choose_devices(&settings)? {
        Ok(devices) => devices,
        Err(error) => {
            let fail = move || Err(format!("{error}\nhelp: {}", error.help()).into());
            args.filter = None;
            return Ok(
                libtest_mimic::run(&args, vec![Trial::test(NO_DEVICE_TEST, fail)]).exit_code()
            );
        }
    };

    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let workers = Workers::new();
    let most_threads = if workers.is_some() { MOST_THREADS } else { 1 };
    args.test_threads = Some(args.test_threads.unwrap_or(cores).min(most_threads));
    let executor = Arc::new(Executor { scopes, settings, workers, show_output: args.nocapture });

    let mut trials = Vec::new();
    let mut skipped = false;
    for device in &devices {
        for (index, case) in catalog.cases.iter().enumerate() {
            let config = &executor.settings.config;
            let unsupported = config.skip_reason(device, &catalog, index).is_some();
            let ignored = unsupported || config.holds_back(catalog.traits(case));
            let job =
                Job { device: device.label.clone(), name: case.name.clone(), ..Job::default() };
            let executor = Arc::clone(&executor);
            let trial =
                Trial::test(name::on_device(&job.device, &job.name), move || executor.run(&job));
            skipped |= unsupported && !args.is_filtered_out(&trial);
            trials.push(trial.with_ignored_flag(ignored));
        }
    }
    let conclusion = libtest_mimic::run(&args, trials);
    let ran_nothing = !args.list && conclusion.num_passed + conclusion.num_failed == 0;
    if ran_nothing
        && (skipped || args.exact && args.filter.is_some() && conclusion.num_ignored == 0)
    {
        eprintln!("error: no GPU test ran: `cargo gputest support` shows what each device runs");
        return Ok(ExitCode::from(FAILED));
    }
    Ok(conclusion.exit_code())
}

/// Whether a filter could be part of the name of one of this suite's tests, on some device.
fn may_mean_us(filter: &str, catalog: &SuiteCatalog) -> bool {
    let (label, case) = name::split_device(filter).unwrap_or((filter, filter));
    filter == NO_DEVICE_TEST
        || label.parse::<Wanted>().is_ok()
        || catalog.cases.iter().any(|found| found.name.contains(case))
}

fn choose_devices(settings: &Settings) -> Result<Result<Vec<Device>, ChoiceError>, HarnessError> {
    let backends = std::env::var(BACKEND_VARIABLE).unwrap_or_default();
    let wanted = backends.split(',').filter(|entry| !entry.trim().is_empty()).map(str::parse);
    let wishes = Wishes {
        wanted: wanted.collect::<Result<_, _>>()?,
        software: SoftwareRule::from_config(settings.config.devices.software),
        ..Wishes::default()
    };
    let suite = std::env::current_exe()?;
    let choice = wishes.choose(&query::probe(&wishes.backends(), || Command::new(&suite)));
    Ok(choice.map(|choice| {
        if choice.fell_back {
            eprintln!("note: no hardware adapter is usable, so this runs on software");
        }
        choice.devices
    }))
}

/// Runs libtest's trials: in workers, so that a crash fails one case and no two threads of a
/// process open devices side by side.
struct Executor {
    scopes: Scopes,
    settings: Settings,
    workers: Option<Workers>,
    show_output: bool,
}

impl Executor {
    fn run(&self, job: &Job) -> Result<(), Failed> {
        let (outcome, expectation, output) = match &self.workers {
            Some(workers) if self.show_output => {
                let (outcome, expectation, _shown) =
                    workers.run(job, &mut |text| print!("{text}"))?;
                (outcome, expectation, String::new())
            }
            Some(workers) => workers.run(job, &mut |_| ())?,
            None => {
                let (outcome, expectation) = Runner::new(self.scopes)?.run(job, |_| {});
                (outcome, expectation, String::new())
            }
        };
        let verdict = job.conclude(&self.settings, outcome, expectation.as_ref(), String::new())?;
        if verdict.passed { Ok(()) } else { Err((output + &verdict.text).into()) }
    }
}
