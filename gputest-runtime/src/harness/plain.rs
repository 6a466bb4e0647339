//! A suite under plain `cargo test`, and its listing under plain nextest: with no plan to follow,
//! the suite chooses its own devices and skips.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::process::{Command, ExitCode};
use std::sync::{Arc, Mutex, PoisonError};

use gputest_metadata::catalog::SuiteCatalog;
use gputest_metadata::choice::{self, ChoiceError, SoftwareRule, Wanted, Wishes};
use gputest_metadata::device::{Backend, Device};
use gputest_metadata::protocol::{NO_DEVICE_TEST, Settings, unrun};
use gputest_metadata::text::harmless;
use gputest_metadata::{name, query};
use libtest_mimic::{Arguments, Failed, Trial};

use super::job::{Attempt, Job};
use super::runner::Runner;
use super::show::{self, HarmlessLines};
use super::warm::Workers;
use super::{FAILED, HarnessError, Scopes, StrayTests, nextest, settings};
use crate::declare::{Registry, STRICT_NOTE};

/// Backends and labels, as `--backend` takes them.
const BACKEND_VARIABLE: &str = "GPUTEST_BACKEND";

/// More open devices than this only queue in the driver.
const MOST_THREADS: usize = 8;

pub fn main(scopes: Scopes, stray_tests: StrayTests) -> Result<ExitCode, HarnessError> {
    let mut args = Arguments::from_args();
    let settings = settings::load()?;
    let mut catalog = Registry::new(scopes)?.catalog()?;
    settings.config.categorize(&mut catalog);
    let mut trials = stand_ins(stray_tests, settings.config.strict);

    // `cargo test NAME` starts every test binary, and a name meant for another needs no GPU.
    if args
        .filter
        .as_deref()
        .is_some_and(|filter| !may_mean_us(filter, &catalog))
    {
        return Ok(libtest_mimic::run(&args, trials).exit_code());
    }
    let wishes = wishes(&settings)?;
    let devices = match choose_devices(&wishes)? {
        Ok(devices) => devices,
        Err(error) => {
            if args.list && nextest::suite().is_some() {
                trials.extend(cases_without_a_device(&wishes, &catalog, &settings));
            }
            return Ok(fail_for_want_of_a_device(args, trials, error));
        }
    };

    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let workers = Workers::new();
    let most_threads = if workers.is_some() { MOST_THREADS } else { 1 };
    args.test_threads = Some(args.test_threads.unwrap_or(cores).min(most_threads));
    let show_output = args.nocapture;
    let warnings = Mutex::default();
    let executor = Arc::new(Executor {
        scopes,
        settings,
        workers,
        show_output,
        warnings,
    });

    let mut skipped = false;
    for device in &devices {
        for (index, case) in catalog.cases.iter().enumerate() {
            let config = &executor.settings.config;
            let unsupported = config.skip_reason(device, &catalog, index).is_some();
            let ignored = unsupported || config.holds_back(catalog.traits(case));
            let job = Job {
                device: device.label.clone(),
                name: case.name.clone(),
                ..Job::default()
            };
            let executor = Arc::clone(&executor);
            let trial = Trial::test(name::on_device(&job.device, &job.name), move || {
                executor.run(&job)
            });
            skipped |= unsupported && !args.is_filtered_out(&trial);
            trials.push(trial.with_ignored_flag(ignored));
        }
    }
    let conclusion = libtest_mimic::run(&args, trials);
    for warning in executor
        .warnings
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .iter()
    {
        show::say(format_args!("warning: {warning}"));
    }
    let ran_nothing = !args.list && conclusion.num_passed + conclusion.num_failed == 0;
    if ran_nothing
        && (skipped || args.exact && args.filter.is_some() && conclusion.num_ignored == 0)
    {
        eprintln!("error: no GPU test ran: `cargo gputest support` shows what each device runs");
        return Ok(ExitCode::from(FAILED));
    }
    Ok(conclusion.exit_code())
}

/// A failure, which libtest prints as it is given.
fn failed(report: &str) -> Failed {
    harmless(report).into()
}

/// A failing test in the place of each stray one if the run is strict, and otherwise a warning.
fn stand_ins(stray_tests: StrayTests, strict: bool) -> Vec<Trial> {
    let mut trials = Vec::new();
    for &(name, file) in stray_tests {
        let warning = unrun::test_in_a_suite(name, file);
        if strict {
            trials.push(Trial::test(name, move || {
                Err(failed(&format!("{warning}\n  {STRICT_NOTE}")))
            }));
        } else {
            show::say(format_args!("warning: {warning}"));
        }
    }
    trials
}

/// Runs or lists a failing test that no choice among this suite's cases leaves out.
fn fail_for_want_of_a_device(
    mut args: Arguments,
    mut trials: Vec<Trial>,
    error: ChoiceError,
) -> ExitCode {
    let fail = move || Err(failed(&format!("{error}\nhelp: {}", error.help())));
    // nextest takes a test that is listed under `--ignored` for an ignored one.
    let ignored = args.ignored && !args.list;
    trials.push(Trial::test(NO_DEVICE_TEST, fail).with_ignored_flag(ignored));
    args.filter = None;
    libtest_mimic::run(&args, trials).exit_code()
}

/// nextest filters by name without telling the suite, so every name that it may ask for must be
/// there to fail. These are only listed: asked for one, the suite finds no such adapter.
fn cases_without_a_device(
    wishes: &Wishes,
    catalog: &SuiteCatalog,
    settings: &Settings,
) -> Vec<Trial> {
    let mut trials = Vec::new();
    for label in wishes.labels() {
        for case in &catalog.cases {
            let test = name::on_device(&label.to_string(), &case.name);
            let trial = Trial::test(test, || Err(NO_DEVICE_TEST.into()));
            trials.push(trial.with_ignored_flag(settings.config.holds_back(catalog.traits(case))));
        }
    }
    trials
}

/// Whether a filter could be part of the name of one of this suite's tests, on some device.
fn may_mean_us(filter: &str, catalog: &SuiteCatalog) -> bool {
    let (label, case) = name::split_device(filter).unwrap_or((filter, filter));
    let is_in_label = |backend: &Backend| format!("{backend}0 {backend}-sw0").contains(label);
    filter == NO_DEVICE_TEST
        || label.parse::<Wanted>().is_ok()
        || Backend::ALL.iter().any(is_in_label)
        || catalog.cases.iter().any(|found| found.name.contains(case))
}

fn wishes(settings: &Settings) -> Result<Wishes, HarnessError> {
    let backends = std::env::var(BACKEND_VARIABLE).unwrap_or_default();
    let wanted = backends
        .split(',')
        .filter(|entry| !entry.trim().is_empty())
        .map(str::parse);
    Ok(Wishes {
        wanted: wanted.collect::<Result<_, _>>()?,
        software: SoftwareRule::from_config(settings.config.devices.software),
        ..Wishes::default()
    })
}

fn choose_devices(wishes: &Wishes) -> Result<Result<Vec<Device>, ChoiceError>, HarnessError> {
    for note in choice::ignored_variables() {
        show::say(format_args!("note: {note}"));
    }
    let suite = std::env::current_exe()?;
    let found = query::probe(&wishes.backends(), &std::env::temp_dir(), || {
        Command::new(&suite)
    });
    Ok(wishes.choose(&found).map(|choice| {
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
    /// Held back until libtest has printed its summary, since it shows nothing of a pass.
    warnings: Mutex<BTreeSet<String>>,
}

impl Executor {
    fn run(&self, job: &Job) -> Result<(), Failed> {
        let mut attempt = match &self.workers {
            Some(workers) if self.show_output => {
                let mut stdout = HarmlessLines::new(io::stdout());
                let mut print = |text: &str| stdout.write_all(text.as_bytes()).unwrap_or(());
                Attempt {
                    output: String::new(),
                    ..workers.run(job, &mut print)?
                }
            }
            Some(workers) => workers.run(job, &mut |_| ())?,
            None => {
                let runner = Runner::new(self.scopes);
                runner
                    .map_err(|error| failed(&error.to_string()))?
                    .run(job, |_| {})
            }
        };
        let output = std::mem::take(&mut attempt.output);
        let verdict = job.conclude(&self.settings, attempt)?;
        let test = name::on_device(&job.device, &job.name);
        let warnings = verdict
            .warnings
            .iter()
            .map(|warning| format!("{test}: {warning}"));
        self.warnings
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .extend(warnings);
        if verdict.passed {
            return Ok(());
        }
        // By itself, so that an unfinished escape sequence in it cannot swallow the report.
        let mut shown = Vec::new();
        HarmlessLines::new(&mut shown).write_all(output.as_bytes())?;
        Err(failed(&format!(
            "{}{}",
            String::from_utf8_lossy(&shown),
            verdict.text
        )))
    }
}
