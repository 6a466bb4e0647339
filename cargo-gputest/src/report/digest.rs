//! A stream of records in brief: counts for each column, the first failures, and the warnings.

use std::collections::BTreeMap;

use gputest_metadata::record::{Record, Status};

use super::warnings::Warnings;
use crate::results::{Column, Header};
use crate::terminal;

/// The files hold the rest, and nobody reads more than this in a log.
const MOST_FAILURES: usize = 50;

pub struct Digest {
    pub header: Header,
    pub columns: Vec<Counted>,
    /// The first of the records that did not go as expected.
    pub failures: Vec<Record>,
    pub warnings: Warnings,
}

pub struct Counted {
    pub column: Column,
    pub counts: BTreeMap<Status, usize>,
    /// How many records did not go as expected.
    pub failures: usize,
    /// How many have a warning.
    pub warned: usize,
}

impl Digest {
    pub fn new(header: &Header) -> Self {
        let counted = |column| Counted {
            column,
            counts: BTreeMap::new(),
            failures: 0,
            warned: 0,
        };
        let columns = header.columns().into_iter().map(counted).collect();
        Self {
            header: header.clone(),
            columns,
            failures: Vec::new(),
            warnings: Warnings::default(),
        }
    }

    pub fn add(&mut self, record: &Record) {
        let counted = self
            .columns
            .iter_mut()
            .find(|each| each.column.holds(&record.device));
        let Some(counted) = counted else { return };
        *counted.counts.entry(record.status).or_default() += 1;
        counted.warned += usize::from(!record.warnings.is_empty());
        self.warnings.add(record);
        if !record.is_as_expected() {
            counted.failures += 1;
            if self.failures.len() < MOST_FAILURES {
                self.failures.push(record.clone());
            }
        }
    }

    /// Those of the run, and then those of its cases.
    pub fn print_warnings(&self, verbose: bool) {
        self.header.warnings.iter().for_each(terminal::warning);
        self.warnings.print(verbose);
    }

    pub fn failure_count(&self) -> usize {
        self.columns.iter().map(|counted| counted.failures).sum()
    }
}
