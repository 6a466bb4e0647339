//! One attempt at one case: what was asked, and what is said about it afterwards.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use gputest_metadata::config::Expectation;
use gputest_metadata::name;
use gputest_metadata::outcome::{Failure, Outcome};
use gputest_metadata::protocol::{Entry, Settings};
use gputest_metadata::record::{Record, Status};
use serde::{Deserialize, Serialize};

use super::{FAILED, nextest, settings, show};

/// A line of a case's output that starts with this is shown while the case runs.
const PROGRESS_PREFIX: &str = "progress: ";

/// A request to run one case once.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Job {
    pub suite: String,
    pub device: String,
    pub name: String,
    /// Counts the repetitions of `--repeat`, from 0.
    pub repetition: u64,
    /// Whether an earlier attempt failed.
    pub retried: bool,
    /// Whether nextest tries again if this attempt fails.
    pub may_retry: bool,
}

/// What came of a job.
#[derive(Default)]
pub struct Attempt {
    pub outcome: Outcome,
    pub expectation: Option<Expectation>,
    /// The end of what the case printed.
    pub output: String,
    /// How it failed in a used worker, if `outcome` is from a second try in a new one.
    pub first_failure: Option<Failure>,
}

/// What the process that nextest started says and does at the end.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Verdict {
    pub passed: bool,
    pub text: String,
    pub warnings: Vec<String>,
}

impl Job {
    /// The job that nextest started this process for, if it did.
    pub fn from_nextest(args: &[OsString]) -> Option<Self> {
        let test = nextest::test_name().filter(|test| args.iter().any(|arg| arg == &**test))?;
        let (device, name) = name::split_device(&test)?;
        let (attempt, attempts) = nextest::attempt();
        Some(Self {
            suite: nextest::suite()?,
            device: device.to_owned(),
            name: name.to_owned(),
            repetition: nextest::repetition(),
            retried: attempt > 1,
            may_retry: attempt < attempts,
        })
    }

    pub fn seed(&self, settings: &Settings) -> u64 {
        settings.seed.wrapping_add(self.repetition)
    }

    /// Passes on the last line of `output` that says how far the case has got, if one does.
    pub fn relay_progress(&self, output: &str) -> io::Result<()> {
        let said = output
            .lines()
            .rev()
            .find_map(|line| line.strip_prefix(PROGRESS_PREFIX));
        let entry = |said| {
            Entry::Progress(format!(
                "{}: {said}",
                name::on_device(&self.device, &self.name)
            ))
        };
        said.map_or(Ok(()), |said| journal(&entry(said)))
    }

    /// Judges the outcome, and writes it in the run's journal where there is one.
    pub fn conclude(&self, settings: &Settings, attempt: Attempt) -> io::Result<Verdict> {
        let Attempt {
            outcome,
            expectation,
            output,
            first_failure,
        } = attempt;
        let record = Record {
            suite: self.suite.clone(),
            device: self.device.clone(),
            name: self.name.clone(),
            seed: self.seed(settings),
            ..Record::default()
        };
        let retried = self.retried || first_failure.is_some();
        let mut record = record.judged(outcome, expectation.as_ref(), retried);
        if let Some(first) = first_failure {
            record.add_first_failure(first);
        }
        if record.status != Status::Pass {
            record.output = output;
        }
        // nextest knows that a pass on its own retry is flaky, and must not try once more.
        let passed = record.is_as_expected() || record.status == Status::Flaky && self.retried;
        let mut lines = record.notes.clone();
        if !record.message.is_empty() {
            lines.push(format!(
                "{} with seed {}: {}",
                record.status, record.seed, record.message
            ));
        }
        // The report of a strict run has told them already.
        let untold = record
            .warnings
            .iter()
            .filter(|it| !record.message.contains(&it.message));
        let warnings = untold.map(ToString::to_string).collect();
        journal(&Entry::Attempt {
            record: Box::new(record),
            will_retry: !passed && self.may_retry,
        })?;
        Ok(Verdict {
            passed,
            text: lines.join("\n"),
            warnings,
        })
    }
}

impl Verdict {
    /// Prints the verdict, and gives the exit code for it.
    pub fn report(&self) -> ExitCode {
        if !self.text.is_empty() {
            show::say(&self.text);
        }
        for warning in &self.warnings {
            show::say(format_args!("warning: {warning}"));
        }
        if self.passed {
            ExitCode::SUCCESS
        } else {
            ExitCode::from(FAILED)
        }
    }
}

/// Appends to the run's journal, where there is one.
fn journal(entry: &Entry) -> io::Result<()> {
    let Some(run_dir) = settings::run_dir() else {
        return Ok(());
    };
    let mut line = serde_json::to_vec(entry)?;
    line.push(b'\n');
    // One write to a file opened for appending, so that lines from many slots stay whole.
    std::fs::File::options()
        .append(true)
        .open(run_dir.journal())?
        .write_all(&line)
}
