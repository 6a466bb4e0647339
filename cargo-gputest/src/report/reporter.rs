//! Hands each record of a run, as it arrives, to all that reports on it.

use gputest_metadata::record::Record;

use super::console::Console;
use super::coverage::Reach;
use super::outputs::Outputs;
use super::rerun::Rerun;
use super::tally::Tally;
use super::verdict::{Doubts, Verdict};
use crate::args::RunArgs;
use crate::catalog::Catalog;
use crate::error::Error;
use crate::plan::{Plan, Seeds};
use crate::results::{Header, Line, Writer};
use crate::{interrupt, terminal};

pub struct Reporter<'a> {
    results: Option<Writer>,
    outputs: Outputs,
    tally: Tally<'a>,
    console: Console,
    reach: Option<Reach>,
    failures: Vec<Record>,
    sharded: bool,
}

/// What is left of a run once it has been reported.
pub struct Ending {
    pub verdict: Verdict,
    pub failures: Vec<Record>,
    /// Whether every planned case left its records.
    pub is_whole: bool,
}

impl<'a> Reporter<'a> {
    /// `with_bar` is false when nextest's own output shares the terminal.
    pub fn start(
        args: &RunArgs,
        header: &Header,
        catalog: &'a Catalog,
        plan: &'a Plan,
        seeds: &'a Seeds,
        with_bar: bool,
    ) -> Result<Self, Error> {
        let results = args.results.as_deref().map(|path| Writer::create(path, header.clone()));
        Ok(Self {
            results: results.transpose()?,
            outputs: Outputs::new(header, args.junit.as_deref())?,
            tally: Tally::new(catalog, plan, seeds),
            console: Console::start(plan, seeds, args.verbose, with_bar),
            reach: args.sanitize.then(Reach::default),
            failures: Vec::new(),
            sharded: header.shard.is_some(),
        })
    }

    pub fn add(&mut self, mut record: Record) -> Result<(), Error> {
        if !record.is_as_expected() {
            let catalog = self.tally.catalog;
            let case = catalog.find(&record.suite, &record.name).map(|id| catalog.case(id));
            record.location.extend(case.map(|case| &*case.signature.location));
            self.failures.push(record.clone());
        }
        self.tally.add(&record);
        self.reach.iter_mut().for_each(|reach| reach.add(&record));
        self.outputs.add(&record)?;
        self.console.case_ended(&record);
        self.results.as_mut().map_or(Ok(()), |results| results.write(&Line::Case(record)))
    }

    /// Shows how far a long case says it has got.
    pub fn progress(&mut self, news: String) {
        self.console.progress(news);
    }

    /// Prints the failures and the summary, and completes the files.
    pub fn finish(self, rerun: &Rerun, doubts: Doubts) -> Result<Ending, Error> {
        let Self { mut results, outputs, tally, console, reach, failures, sharded } = self;
        console.finish(&tally, rerun, interrupt::requested());
        reach.iter().for_each(Reach::print);
        doubts.vanished.iter().for_each(|case| terminal::error(case, &[]));

        let verdict = Verdict::of(&tally, reach.as_ref(), &doubts, sharded);
        let mut problems = doubts.vanished;
        problems.extend(verdict.unrecorded_problem());
        if let Some(results) = &mut results {
            let mut lines = problems.iter().cloned().map(|message| Line::Problem { message });
            lines.try_for_each(|line| results.write(&line))?;
        }
        let gaps = tally.gaps();
        let is_whole = gaps.is_empty();
        outputs.finish(&[gaps, problems, Vec::from_iter(verdict.lack_of_evidence())].concat())?;
        Ok(Ending { verdict, failures, is_whole })
    }
}
