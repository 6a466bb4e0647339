//! A stream of records in brief: counts for each column, the first failures, and the warnings.

use std::collections::BTreeMap;

use gputest_metadata::record::{Record, Status};

use super::warnings::Warnings;
use crate::results::{Column, Header};
use crate::terminal;

/// How many failures are kept. The files hold the rest, and nobody reads more than this in a log.
const MOST_FAILURES: usize = 50;

pub struct Digest {
    pub header: Header,
    pub columns: Vec<ColumnCounts>,
    /// The first of the records that did not go as expected.
    pub failures: Vec<Record>,
    pub warnings: Warnings,
}

/// How the cases of one device or class went.
pub struct ColumnCounts {
    pub column: Column,
    by_status: BTreeMap<Status, usize>,
    /// How many records did not go as expected.
    pub failures: usize,
    /// How many records have a warning.
    warned: usize,
}

impl Digest {
    pub fn new(header: &Header) -> Self {
        Self {
            header: header.clone(),
            columns: header
                .columns()
                .into_iter()
                .map(ColumnCounts::new)
                .collect(),
            failures: Vec::new(),
            warnings: Warnings::default(),
        }
    }

    pub fn add(&mut self, record: &Record) {
        let counts = self
            .columns
            .iter_mut()
            .find(|counts| counts.column.holds(&record.device));
        let Some(counts) = counts else { return };
        counts.add(record);
        self.warnings.add(record);
        if !record.is_as_expected() && self.failures.len() < MOST_FAILURES {
            self.failures.push(record.clone());
        }
    }

    /// Prints the warnings of the run, and then those of its cases.
    pub fn print_warnings(&self, verbose: bool) {
        for warning in &self.header.warnings {
            terminal::warning(warning);
        }
        self.warnings.print(verbose);
    }

    /// How many failures there are, those that were not kept included.
    pub fn failure_count(&self) -> usize {
        self.columns.iter().map(|counts| counts.failures).sum()
    }
}

impl ColumnCounts {
    fn new(column: Column) -> Self {
        Self {
            column,
            // These two are printed even when they are zero.
            by_status: BTreeMap::from([(Status::Pass, 0), (Status::Fail, 0)]),
            failures: 0,
            warned: 0,
        }
    }

    fn add(&mut self, record: &Record) {
        *self.by_status.entry(record.status).or_default() += 1;
        if !record.warnings.is_empty() {
            self.warned += 1;
        }
        if !record.is_as_expected() {
            self.failures += 1;
        }
    }

    /// The counts as text, such as "3 passed, 0 failed, 1 skipped; 2 with warnings".
    pub fn in_words(&self) -> String {
        let parts: Vec<_> = self
            .by_status
            .iter()
            .map(|(status, count)| format!("{count} {}", past_tense(*status)))
            .collect();
        let mut words = parts.join(", ");
        if self.warned > 0 {
            words += &format!("; {} with warnings", self.warned);
        }
        words
    }
}

fn past_tense(status: Status) -> &'static str {
    match status {
        Status::Pass => "passed",
        Status::Fail => "failed",
        Status::Skip => "skipped",
        Status::Xfail => "failed as expected",
        Status::Xpass => "passed unexpectedly",
        Status::Flaky => "flaky",
        Status::Crash => "crashed",
        Status::Timeout => "timed out",
        Status::DeviceLost => "lost the device",
    }
}
