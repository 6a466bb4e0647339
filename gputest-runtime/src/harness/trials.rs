//! Finding devices and running cases for libtest, where there is no plan to follow.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use gputest_metadata::choice::{self, SoftwareRule, Wishes};
use gputest_metadata::config::Config;
use gputest_metadata::device::Device;
use gputest_metadata::protocol::Settings;
use gputest_metadata::text::harmless;
use gputest_metadata::{query, trace};
use libtest_mimic::Failed;

use super::ModulePaths;
use super::error::HarnessError;
use super::job::{Job, JobResult};
use super::runner::Runner;
use super::show::{self, HarmlessLines};
use super::warm::Workers;

/// The variable that lists backends and labels, as `--backend` takes them.
const BACKEND_VARIABLE: &str = "GPUTEST_BACKEND";

/// More open devices than this only queue in the driver.
const MOST_THREADS: usize = 8;

/// What is said when no GPU is there.
pub const FELL_BACK: &str = "no hardware adapter is usable, so this runs on software";

/// A failure for libtest, which prints it as it is given.
pub fn failed(report: &str) -> Failed {
    harmless(report).into()
}

/// What the environment and the configuration say about devices.
pub fn read_wishes(config: &Config) -> Result<Wishes, HarnessError> {
    let mut wishes = Wishes {
        software: SoftwareRule::from_config(config.devices.software),
        ..Wishes::default()
    };
    let backends = std::env::var(BACKEND_VARIABLE).unwrap_or_default();
    for entry in backends.split(',') {
        if !entry.trim().is_empty() {
            wishes.wanted.push(entry.parse()?);
        }
    }
    Ok(wishes)
}

/// The note for a suite or a function that has cases which the `wishes` leave out, if it has any.
pub fn left_out_note(wishes: &Wishes, has_gpu_cases: bool, has_host_cases: bool) -> Option<String> {
    if has_host_cases && !wishes.allow_the_host() {
        return Some(format!(
            "host cases are left out, since {BACKEND_VARIABLE} does not list `host`"
        ));
    }
    if has_gpu_cases && !wishes.allow_adapters() {
        return Some(format!(
            "GPU cases are left out, since {BACKEND_VARIABLE} lists only `host`"
        ));
    }
    None
}

/// Asks other processes of this binary for the adapters, so that a driver's crash is not this one's.
pub fn find_devices(wishes: &Wishes) -> io::Result<Vec<Device>> {
    for note in choice::ignored_variables() {
        show::note(note);
    }
    let suite = std::env::current_exe()?;
    let scratch = std::env::temp_dir();
    Ok(query::probe(&wishes.backends(), &scratch, || {
        Command::new(&suite)
    }))
}

/// Runs libtest's trials: in workers, so that a crash fails one case and no two threads of a
/// process open devices side by side.
pub struct TrialRunner {
    modules: ModulePaths,
    pub settings: Settings,
    /// `None` if cases run in this process.
    workers: Option<Workers>,
    /// Whether `--nocapture` was given.
    show_output: bool,
    /// These are held back until libtest has printed its summary, since it shows nothing of a pass.
    warnings: Mutex<BTreeSet<String>>,
}

impl TrialRunner {
    pub fn new(modules: ModulePaths, settings: Settings, show_output: bool) -> Self {
        Self {
            modules,
            settings,
            workers: Workers::new(),
            show_output,
            warnings: Mutex::default(),
        }
    }

    pub fn most_threads(&self) -> usize {
        if self.workers.is_some() {
            MOST_THREADS
        } else {
            1
        }
    }

    pub fn warnings(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs one case, and gives libtest its result.
    pub fn run(&self, job: &Job) -> Result<(), Failed> {
        // libtest calls this on threads of its own.
        let _traces = trace::include_this_thread();
        let mut result = self.run_job(job)?;
        let output = std::mem::take(&mut result.output);
        let report = job.conclude(&self.settings, result)?;
        for warning in &report.warnings {
            self.warnings()
                .insert(format!("{}: {warning}", job.test_name()));
        }
        if report.passed {
            return Ok(());
        }
        // The output is made harmless by itself, so that an unfinished escape sequence in it cannot
        // swallow the report.
        let mut shown = Vec::new();
        HarmlessLines::new(&mut shown).write_all(output.as_bytes())?;
        let shown = String::from_utf8_lossy(&shown);
        Err(failed(&format!("{shown}{}", report.text)))
    }

    fn run_job(&self, job: &Job) -> Result<JobResult, Failed> {
        let Some(workers) = &self.workers else {
            let mut runner = Runner::new(self.modules)
                .map_err(|error| failed(&error.diagnostic().to_string()))?;
            return Ok(runner.run(job, |_, _| {}));
        };
        if !self.show_output {
            return Ok(workers.run(job, &mut |_| {})?);
        }
        let mut stdout = HarmlessLines::new(io::stdout());
        let mut result = workers.run(job, &mut |text| {
            stdout.write_all(text.as_bytes()).ok();
        })?;
        // It has been shown, so the report of a failure must not repeat it.
        result.output.clear();
        Ok(result)
    }
}
