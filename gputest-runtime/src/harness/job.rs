//! One try at one case: what was asked, what came of it, and what is said about it afterwards.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::process::ExitCode;

use gputest_metadata::config::Expectation;
use gputest_metadata::name;
use gputest_metadata::outcome::{Failure, FailureKind, Outcome};
use gputest_metadata::protocol::{Entry, Settings};
use gputest_metadata::record::{Record, Status};
use gputest_metadata::trial::Edit;
use serde::{Deserialize, Serialize};
use tracing::debug;

use super::{FAILED, nextest, settings, show};

/// A line of a case's output that starts with this is shown while the case runs.
const PROGRESS_PREFIX: &str = "progress: ";

/// A request to run one case once.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Job {
    /// nextest's id of the binary.
    pub suite: String,
    /// The label of the device.
    pub device: String,
    /// The name of the case.
    pub name: String,
    /// Counts the repetitions of `--repeat`, from 0.
    pub repetition: u64,
    /// Whether an earlier attempt of nextest's failed.
    pub retried: bool,
    /// Whether nextest tries again if this attempt fails.
    pub may_retry: bool,
    /// Whether the case has failed already, and runs only to print its log.
    pub is_for_its_log: bool,
    /// Whether a used worker is to hand it back rather than open a device for it.
    pub must_not_open: bool,
    /// Under `--watch`, the shader files that have changed since the suite was built.
    pub edits: Vec<Edit>,
}

/// What came of a job, before it is given a status.
#[derive(Debug, Default)]
pub struct JobResult {
    pub outcome: Outcome,
    /// The entry of gputest.toml that covers the case on its device.
    pub expectation: Option<Expectation>,
    /// The end of what the case printed.
    pub output: String,
    /// How it failed in a used worker, if `outcome` is from a second try in a new one.
    pub first_failure: Option<Failure>,
}

/// What the test runner is told about a job.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JobReport {
    /// Whether the runner is to count the test as passed.
    pub passed: bool,
    /// The case's notes, and its failure if it had one.
    pub text: String,
    /// The warnings that are not part of `text`.
    pub warnings: Vec<String>,
}

impl Job {
    /// The job that nextest started this process for, if it did.
    pub fn from_nextest(args: &[OsString]) -> Option<Self> {
        let test = nextest::test_name()?;
        // A suite that some other test starts inherits the variable, but not the argument.
        if !args.iter().any(|arg| arg == test.as_str()) {
            return None;
        }
        let (device, name) = name::split_device(&test)?;
        let attempt = nextest::attempt();
        Some(Self {
            suite: nextest::suite()?,
            device: device.to_owned(),
            name: name.to_owned(),
            repetition: nextest::repetition(),
            retried: attempt > 1,
            may_retry: attempt < nextest::total_attempts(),
            ..Self::default()
        })
    }

    /// The name that the test runner knows, which includes the device.
    pub fn test_name(&self) -> String {
        name::on_device(&self.device, &self.name)
    }

    /// The seed of the case's random data in this repetition.
    pub fn seed(&self, settings: &Settings) -> u64 {
        settings.seed.wrapping_add(self.repetition)
    }

    /// Passes on the last line of `output` that says how far the case has got, if one does.
    pub fn relay_progress(&self, output: &str) -> io::Result<()> {
        for line in output.lines().rev() {
            if let Some(progress) = line.strip_prefix(PROGRESS_PREFIX) {
                let text = format!("{}: {progress}", self.test_name());
                return append_to_journal(&Entry::Progress(text));
            }
        }
        Ok(())
    }

    /// Gives the result its status, and writes it in the run's journal where there is one.
    pub fn conclude(&self, settings: &Settings, result: JobResult) -> io::Result<JobReport> {
        let record = self.record(settings, result);
        // nextest knows that a pass on its own retry is flaky, and must not try once more.
        let passed_on_retry = record.status == Status::Flaky && self.retried;
        let passed = record.is_as_expected() || passed_on_retry;
        debug!(test = %self.test_name(), status = %record.status, "recorded the result");

        let report = JobReport::new(&record, passed);
        append_to_journal(&Entry::Attempt {
            record: Box::new(record),
            will_retry: !passed && self.may_retry,
        })?;
        Ok(report)
    }

    /// The record that the result gets.
    pub fn record(&self, settings: &Settings, result: JobResult) -> Record {
        let blank = Record {
            suite: self.suite.clone(),
            device: self.device.clone(),
            name: self.name.clone(),
            seed: self.seed(settings),
            ..Record::default()
        };
        let failed_before = self.retried || result.first_failure.is_some();
        let mut record = blank.judged(result.outcome, result.expectation.as_ref(), failed_before);
        if let Some(first) = result.first_failure {
            record.add_first_failure(first);
        }
        if record.status != Status::Pass || settings.keeps_output {
            record.output = result.output;
        }
        record
    }
}

impl JobResult {
    /// The result of a job that failed before its case had an outcome of its own.
    pub fn failed(failure: Failure) -> Self {
        let mut result = Self::default();
        result.outcome.failure = Some(failure);
        result
    }
}

impl JobReport {
    fn new(record: &Record, passed: bool) -> Self {
        let mut lines = record.notes.clone();
        if !record.message.is_empty() {
            lines.push(format!(
                "{} with seed {}: {}",
                record.status, record.seed, record.message
            ));
        }
        // When its warnings fail a case, the report of the failure lists them already.
        let warnings = if record.kind == Some(FailureKind::Warning) {
            Vec::new()
        } else {
            record.warnings.iter().map(ToString::to_string).collect()
        };
        Self {
            passed,
            text: lines.join("\n"),
            warnings,
        }
    }

    /// Prints the report on stderr.
    pub fn print(&self) {
        if !self.text.is_empty() {
            show::say(&self.text);
        }
        for warning in &self.warnings {
            show::warn(warning);
        }
    }

    /// The exit code by which nextest learns the result.
    pub fn exit_code(&self) -> ExitCode {
        if self.passed {
            ExitCode::SUCCESS
        } else {
            ExitCode::from(FAILED)
        }
    }
}

/// Does nothing under plain cargo and nextest, which have no journal.
pub fn append_to_journal(entry: &Entry) -> io::Result<()> {
    let Some(run_dir) = settings::run_dir() else {
        return Ok(());
    };
    let mut line = serde_json::to_vec(entry)?;
    line.push(b'\n');
    // One write to a file opened for appending, so that lines from many jobs stay whole.
    let mut journal = File::options().append(true).open(run_dir.journal())?;
    journal.write_all(&line)
}

#[cfg(test)]
mod tests {
    use gputest_metadata::warning::Warning;

    use super::*;

    #[test]
    fn warnings_are_printed_unless_they_are_the_failure() {
        let mut record = Record {
            warnings: vec![Warning::new("weak-check", "a weak check")],
            ..Record::default()
        };
        for kind in [None, Some(FailureKind::WrongValue)] {
            record.kind = kind;
            assert_eq!(JobReport::new(&record, false).warnings, ["a weak check"]);
        }
        record.kind = Some(FailureKind::Warning);
        assert!(JobReport::new(&record, false).warnings.is_empty());
    }
}
