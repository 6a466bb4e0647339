//! A suite under plain `cargo test`, and its listing under plain nextest: with no plan to follow,
//! the suite chooses its own devices and skips.

use std::process::ExitCode;
use std::sync::Arc;

use gputest_metadata::catalog::{Case, SuiteCatalog};
use gputest_metadata::choice::{ChoiceError, Wanted, Wishes};
use gputest_metadata::config::Config;
use gputest_metadata::device::{Backend, Device};
use gputest_metadata::diagnostic::Diagnostic;
use gputest_metadata::name;
use gputest_metadata::protocol::{NO_DEVICE_TEST, unrun};
use libtest_mimic::{Arguments, Trial};

use super::error::HarnessError;
use super::job::Job;
use super::trials::{FELL_BACK, TrialRunner, failed, find_devices, left_out_note, read_wishes};
use super::{FAILED, ModulePaths, StrayTests, nextest, settings, show, traces};
use crate::declare::{self, Registry};

/// Lists or runs the suite's cases, as libtest's arguments ask.
pub fn main(modules: ModulePaths, stray_tests: StrayTests) -> Result<ExitCode, HarnessError> {
    let args = Arguments::from_args();
    traces::start_in_runner();
    let settings = settings::load()?;
    let mut catalog = Registry::new(modules)?.catalog()?;
    settings.config.categorize(&mut catalog);
    let mut trials = report_stray_tests(stray_tests, settings.config.strict);

    // `cargo test NAME` starts every test binary, and a name meant for another needs no GPU.
    let filter = args.filter.as_deref();
    let wants_gpu_cases = may_match_a_gpu_test(filter, &catalog);
    let wants_host_cases = may_match_a_host_test(filter, &catalog);
    if !wants_gpu_cases && !wants_host_cases {
        return Ok(libtest_mimic::run(&args, trials).exit_code());
    }

    let wishes = read_wishes(&settings.config)?;
    if let Some(note) = left_out_note(&wishes, wants_gpu_cases, wants_host_cases) {
        show::note(note);
    }
    let runner = Arc::new(TrialRunner::new(modules, settings, args.nocapture));
    let args = with_thread_limit(args, &runner);
    let mut devices = Vec::new();
    if wants_host_cases && wishes.allow_the_host() {
        devices.push(Device::host());
    }

    if wants_gpu_cases && wishes.allow_adapters() {
        let choice = match wishes.choose(&find_devices(&wishes)?) {
            Ok(choice) => choice,
            Err(error) => {
                // The host needs no adapter, so its cases still run beside the test that fails.
                add_cases(&mut trials, &args, &runner, &catalog, &devices);
                if args.list && nextest::suite().is_some() {
                    let config = &runner.settings.config;
                    trials.extend(cases_without_a_device(&wishes, &catalog, config));
                }
                return Ok(fail_without_a_device(args, trials, &error));
            }
        };
        if choice.fell_back {
            show::note(FELL_BACK);
        }
        devices.extend(choice.devices);
    }
    Ok(run_cases(&args, trials, &runner, &catalog, &devices))
}

fn with_thread_limit(mut args: Arguments, runner: &TrialRunner) -> Arguments {
    let cores = match std::thread::available_parallelism() {
        Ok(cores) => cores.get(),
        Err(_) => 1,
    };
    let threads = args.test_threads.unwrap_or(cores);
    args.test_threads = Some(threads.min(runner.most_threads()));
    args
}

/// Adds a trial for each case on each device that takes it. Tells whether the arguments choose a
/// case that its device skips.
fn add_cases(
    trials: &mut Vec<Trial>,
    args: &Arguments,
    runner: &Arc<TrialRunner>,
    catalog: &SuiteCatalog,
    devices: &[Device],
) -> bool {
    let config = &runner.settings.config;
    let mut skipped_a_chosen_case = false;
    for device in devices {
        for (index, case) in catalog.cases.iter().enumerate() {
            if !device.takes(&catalog.traits(case).needs) {
                continue;
            }
            let job = Job {
                device: device.label.clone(),
                name: case.name.clone(),
                ..Job::default()
            };
            let runner = Arc::clone(runner);
            let trial = Trial::test(job.test_name(), move || runner.run(&job));

            let is_skipped = config.skip_reason(device, catalog, index).is_some();
            if is_skipped && !args.is_filtered_out(&trial) {
                skipped_a_chosen_case = true;
            }
            let is_opt_in = config.holds_back(catalog.traits(case));
            trials.push(trial.with_ignored_flag(is_skipped || is_opt_in));
        }
    }
    skipped_a_chosen_case
}

/// Has libtest list or run every case on every device, after the `trials` that there are already.
fn run_cases(
    args: &Arguments,
    mut trials: Vec<Trial>,
    runner: &Arc<TrialRunner>,
    catalog: &SuiteCatalog,
    devices: &[Device],
) -> ExitCode {
    let skipped_a_chosen_case = add_cases(&mut trials, args, runner, catalog, devices);
    let conclusion = libtest_mimic::run(args, trials);
    for warning in runner.warnings().iter() {
        show::warn(warning);
    }

    // libtest calls a run of no tests a success, though the user asked for a case here.
    let ran_nothing = !args.list && conclusion.num_passed + conclusion.num_failed == 0;
    let named_no_test = args.exact && args.filter.is_some() && conclusion.num_ignored == 0;
    if ran_nothing && (skipped_a_chosen_case || named_no_test) {
        show::say("error: no GPU test ran: `cargo gputest support` shows what each device runs");
        return ExitCode::from(FAILED);
    }
    conclusion.exit_code()
}

/// Warns of each `#[test]` in the suite. A strict run gets a failing test in the place of each.
fn report_stray_tests(stray_tests: StrayTests, strict: bool) -> Vec<Trial> {
    let mut trials = Vec::new();
    for &(name, file) in stray_tests {
        let warning = unrun::test_in_a_suite(name, file);
        if strict {
            let report = declare::strict_report(&warning).to_string();
            trials.push(Trial::test(name, move || Err(failed(&report))));
        } else {
            show::warn(warning);
        }
    }
    trials
}

/// Runs or lists a failing test that no choice among this suite's cases leaves out.
fn fail_without_a_device(
    mut args: Arguments,
    mut trials: Vec<Trial>,
    error: &ChoiceError,
) -> ExitCode {
    // The filter is dropped below, and must still hold for the host's cases.
    trials.retain(|trial| !is_for_the_host(trial.name()) || !args.is_filtered_out(trial));
    let report = Diagnostic::new(error.to_string()).help(error.help());
    let trial = Trial::test(NO_DEVICE_TEST, move || Err(failed(&report.to_string())));
    // nextest takes a test that is listed under `--ignored` for an ignored one.
    let ignored = args.ignored && !args.list;
    trials.push(trial.with_ignored_flag(ignored));
    args.filter = None;
    libtest_mimic::run(&args, trials).exit_code()
}

/// nextest filters by name without telling the suite, so every name that it may ask for must be
/// there to fail. These are only listed: asked for one, the suite finds no such adapter.
fn cases_without_a_device(wishes: &Wishes, catalog: &SuiteCatalog, config: &Config) -> Vec<Trial> {
    let mut trials = Vec::new();
    for label in wishes.labels() {
        for case in gpu_cases(catalog) {
            let test = name::on_device(&label.to_string(), &case.name);
            let trial = Trial::test(test, || Err(NO_DEVICE_TEST.into()));
            let is_opt_in = config.holds_back(catalog.traits(case));
            trials.push(trial.with_ignored_flag(is_opt_in));
        }
    }
    trials
}

fn gpu_cases(catalog: &SuiteCatalog) -> impl Iterator<Item = &Case> {
    let cases = catalog.cases.iter();
    cases.filter(|case| !catalog.traits(case).needs.host)
}

fn host_cases(catalog: &SuiteCatalog) -> impl Iterator<Item = &Case> {
    let cases = catalog.cases.iter();
    cases.filter(|case| catalog.traits(case).needs.host)
}

/// Whether a filter, or the lack of one, could choose one of this suite's tests on some adapter.
fn may_match_a_gpu_test(filter: Option<&str>, catalog: &SuiteCatalog) -> bool {
    let has_only_host_cases = !catalog.cases.is_empty() && gpu_cases(catalog).next().is_none();
    if has_only_host_cases {
        return false;
    }
    let Some(filter) = filter else {
        return true;
    };
    if filter == NO_DEVICE_TEST {
        return true;
    }
    if is_for_the_host(filter) {
        return false;
    }
    // A filter without `::` could be a part of either half of a test's name.
    let (label, case_name) = name::split_device(filter).unwrap_or((filter, filter));
    let is_part_of_a_label = Backend::ALL
        .iter()
        .any(|backend| format!("{backend}0 {backend}-sw0").contains(label));
    let names_an_adapter = label
        .parse()
        .is_ok_and(|wanted: Wanted| wanted != Wanted::HOST);
    if is_part_of_a_label || names_an_adapter {
        return true;
    }
    gpu_cases(catalog).any(|case| case.name.contains(case_name))
}

/// Whether a filter, or the lack of one, could choose one of this suite's tests on the host.
fn may_match_a_host_test(filter: Option<&str>, catalog: &SuiteCatalog) -> bool {
    let filter = filter.unwrap_or_default();
    host_cases(catalog).any(|case| {
        is_for_the_host(filter)
            || name::on_device(Backend::Host.name(), &case.name).contains(filter)
    })
}

/// Whether the name of a test, or a filter, starts with `host::`.
fn is_for_the_host(test: &str) -> bool {
    name::split_device(test).is_some_and(|(label, _)| label == Backend::Host.name())
}
