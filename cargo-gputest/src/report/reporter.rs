//! Hands each record of a run, as it arrives, to all that reports on it.

use std::path::Path;

use gputest_metadata::record::Record;

use super::console::Console;
use super::outputs::Outputs;
use super::progress::Progress;
use super::rerun::Rerun;
use super::verdict::Verdict;
use crate::args::RunArgs;
use crate::catalog::Catalog;
use crate::error::{Error, Exit};
use crate::plan::{Plan, Seeds};
use crate::results::{self, FileCoverage, Header, Line, Problem, Writer};
use crate::{interrupt, terminal};

const OTHER_FILTERS_HELP: &str =
    "select cases with cargo gputest's flags or -E, not with nextest's other filters";

pub struct Reporter<'a> {
    results: Option<Writer>,
    outputs: Outputs,
    progress: Progress<'a>,
    console: Console,
    failures: Vec<Record>,
    strict: bool,
}

/// What counts against a run, beside its records.
#[derive(Default)]
pub struct RunProblems {
    /// The error that stopped it.
    pub error: Option<Error>,
    /// What nextest printed, if it saw a test fail.
    pub complaint: Option<String>,
    /// A line for each earlier failure that was to run again, and is no longer declared.
    pub vanished: Vec<String>,
    /// Why its timings could not be compared, or why it has no coverage. That is news only if all
    /// else went well.
    pub inconclusive: Option<Error>,
}

/// What is left of a run once it has been reported.
pub struct Ending {
    pub verdict: Verdict,
    pub failures: Vec<Record>,
    /// Whether every planned case left its records.
    pub is_whole: bool,
}

impl<'a> Reporter<'a> {
    /// `results` stands for the flag of that name. `with_bar` is false when nextest's own output
    /// shares the terminal.
    pub fn start(
        args: &RunArgs,
        results: Option<&Path>,
        header: &Header,
        catalog: &'a Catalog,
        plan: &'a Plan,
        seeds: &'a Seeds,
        with_bar: bool,
    ) -> Result<Self, Error> {
        // The results file is made last, since a header alone is a green file for a shard that has
        // no cases.
        let outputs = Outputs::new(header, args.junit.as_deref())?;
        let writer = match results {
            Some(path) => Some(Writer::create(path, header.clone())?),
            None => None,
        };
        Ok(Self {
            results: writer,
            outputs,
            progress: Progress::new(catalog, plan, seeds),
            console: Console::start(plan, seeds, args.verbose, with_bar),
            failures: Vec::new(),
            strict: header.is_strict(),
        })
    }

    pub fn add(&mut self, mut record: Record) -> Result<(), Error> {
        if self.strict {
            results::strict::fail_warned(&mut record);
        }
        // This comes before any report, so that the console and all the files have the same text.
        results::bound(&mut record);
        if !record.is_as_expected() {
            // The catalog has the test's place, so its suite does not send that with each record.
            let catalog = self.progress.catalog;
            if let Some(id) = catalog.find(&record.suite, &record.name) {
                record
                    .location
                    .push_str(&catalog.case(id).signature.location);
            }
            self.failures.push(record.clone());
        }
        self.progress.add(&record);
        self.outputs.add(&record)?;
        self.console.case_ended(&record);
        if let Some(results) = &mut self.results {
            results.write(&Line::Case(record))?;
        }
        Ok(())
    }

    /// Stores the coverage of one file of shaders.
    pub fn add_coverage(&mut self, file: FileCoverage) -> Result<(), Error> {
        match &mut self.results {
            Some(results) => results.write(&Line::Coverage(file)),
            None => Ok(()),
        }
    }

    /// Shows how far a long case says it has got.
    pub fn progress(&mut self, news: String) {
        self.console.progress(&news);
    }

    /// Prints the failures, the warnings and the summary.
    pub fn summarize(&self, rerun: &Rerun, stopped: bool) {
        self.console
            .finish(&self.progress, &self.outputs.digest, rerun, stopped);
        self.outputs.print_sanitizer_counts();
    }

    /// Gives the verdict, and completes the files with it.
    pub fn conclude(mut self, run: RunProblems) -> Result<Ending, Error> {
        let is_whole = self.progress.gaps().is_empty();
        let problems = self.problems(run);
        let mut verdict = self.outputs.finish(problems);
        if interrupt::requested() {
            // The problems would only say that results are missing, which the user knows.
            terminal::warning("interrupted: the results so far are kept");
            verdict.exit = Exit::Interrupted;
        } else {
            verdict.print_problems();
        }
        if let Some(results) = &mut self.results {
            for problem in verdict.stored_problems() {
                results.write(&Line::problem(problem))?;
            }
        }
        Ok(Ending {
            verdict,
            failures: self.failures,
            is_whole,
        })
    }

    /// Lists what keeps the run from being green, beside its failed cases.
    fn problems(&self, run: RunProblems) -> Vec<Problem> {
        let has_failures = !self.failures.is_empty();
        let nextest_said = run.complaint.map(|said| format!("nextest said:\n{said}"));
        let mut problems = Vec::new();
        if let Some(error) = &run.error {
            problems.push(Problem::from(error));
        }

        let mut gaps: Vec<_> = self
            .progress
            .gaps()
            .into_iter()
            .map(|gap| Problem::incomplete(gap).implied())
            .collect();
        if let Some(last_gap) = gaps.last_mut() {
            // An error or a failure explains the gaps better than this advice would.
            if run.error.is_none() && !has_failures {
                last_gap.help.push(OTHER_FILTERS_HELP.to_owned());
                last_gap.help.extend(nextest_said);
            }
            problems.extend(gaps);
        } else if interrupt::requested() {
            // The file has every case, so without this line it could pass for a green run's.
            problems.push(Problem::new(Exit::Interrupted, "the run was interrupted"));
        } else if !has_failures && let Some(said) = nextest_said {
            // Its verdict can differ from a case's own, such as when the process dies after reporting.
            let message = "every case reported success, but nextest disagrees";
            problems.push(Problem::new(Exit::CaseFailed, message).with_help(said));
        }

        problems.extend(run.vanished.into_iter().map(Problem::incomplete));
        if problems.is_empty()
            && !has_failures
            && let Some(error) = &run.inconclusive
        {
            problems.push(Problem::from(error));
        }
        problems
    }
}
