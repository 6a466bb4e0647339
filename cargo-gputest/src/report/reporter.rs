//! Hands each record of a run, as it arrives, to all that reports on it.

use std::path::Path;

use gputest_metadata::record::Record;

use super::console::Console;
use super::outputs::Outputs;
use super::rerun::Rerun;
use super::tally::Tally;
use super::verdict::Verdict;
use crate::args::RunArgs;
use crate::catalog::Catalog;
use crate::error::{Error, Exit};
use crate::plan::{Plan, Seeds};
use crate::results::{self, Header, Line, Problem, Writer};
use crate::{interrupt, terminal};

pub struct Reporter<'a> {
    results: Option<Writer>,
    outputs: Outputs,
    tally: Tally<'a>,
    console: Console,
    failures: Vec<Record>,
    strict: bool,
}

/// What counts against a run, beside its records.
#[derive(Default)]
pub struct Doubts {
    /// What stopped it.
    pub error: Option<Error>,
    /// What nextest printed, if it saw a test fail.
    pub complaint: Option<String>,
    /// A line for each earlier failure that was to run again, and is no longer declared.
    pub vanished: Vec<String>,
    /// Why its timings could not be compared, which is news only if all else went well.
    pub comparison: Option<Error>,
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
        // First, since a header alone is a green file for a shard that has no cases.
        let outputs = Outputs::new(header, args.junit.as_deref())?;
        Ok(Self {
            results: results
                .map(|path| Writer::create(path, header.clone()))
                .transpose()?,
            outputs,
            tally: Tally::new(catalog, plan, seeds),
            console: Console::start(plan, seeds, args.verbose, with_bar),
            failures: Vec::new(),
            strict: header.is_strict(),
        })
    }

    pub fn add(&mut self, mut record: Record) -> Result<(), Error> {
        if self.strict {
            results::strict::fail_warned(&mut record);
        }
        results::bound(&mut record);
        if !record.is_as_expected() {
            let catalog = self.tally.catalog;
            let case = catalog
                .find(&record.suite, &record.name)
                .map(|id| catalog.case(id));
            record
                .location
                .extend(case.map(|case| &*case.signature.location));
            self.failures.push(record.clone());
        }
        self.tally.add(&record);
        self.outputs.add(&record)?;
        self.console.case_ended(&record);
        self.results
            .as_mut()
            .map_or(Ok(()), |results| results.write(&Line::Case(record)))
    }

    /// Shows how far a long case says it has got.
    pub fn progress(&mut self, news: String) {
        self.console.progress(news);
    }

    /// Prints the failures, the warnings and the summary.
    pub fn summarize(&self, rerun: &Rerun, stopped: bool) {
        self.console
            .finish(&self.tally, &self.outputs.digest, rerun, stopped);
        self.outputs.print_reach();
    }

    /// Gives the verdict, and completes the files with it.
    pub fn conclude(mut self, doubts: Doubts) -> Result<Ending, Error> {
        let is_whole = self.tally.gaps().is_empty();
        let problems = self.problems(doubts);
        let mut verdict = self.outputs.finish(problems);
        if interrupt::requested() {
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

    fn problems(&self, doubts: Doubts) -> Vec<Problem> {
        let has_failures = !self.failures.is_empty();
        let nextest_said = doubts
            .complaint
            .map(|said| format!("nextest said:\n{said}"));
        let mut problems = Vec::from_iter(doubts.error.as_ref().map(Problem::from));
        let gaps = self.tally.gaps();
        let is_whole = gaps.is_empty();
        problems.extend(
            gaps.into_iter()
                .map(|gap| Problem::incomplete(gap).implied()),
        );

        if !is_whole {
            // An error or a failure explains the gaps better than this advice would.
            if let Some(last) = problems.last_mut()
                && doubts.error.is_none()
                && !has_failures
            {
                let help = "select cases with cargo gputest's flags or -E, not with nextest's other filters";
                last.help.push(help.to_owned());
                last.help.extend(nextest_said);
            }
        } else if interrupt::requested() {
            problems.push(Problem::new(Exit::Interrupted, "the run was interrupted"));
        } else if let Some(said) = nextest_said.filter(|_| !has_failures) {
            // Its verdict can differ from a case's own, such as when the process dies after reporting.
            let message = "every case reported success, but nextest disagrees";
            problems.push(Problem::new(Exit::CaseFailed, message).with_help(said));
        }
        problems.extend(doubts.vanished.into_iter().map(Problem::incomplete));
        if problems.is_empty() && !has_failures {
            problems.extend(doubts.comparison.as_ref().map(Problem::from));
        }
        problems
    }
}
