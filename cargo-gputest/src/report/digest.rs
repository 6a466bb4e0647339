//! A stream of records in brief: counts for each column, and the first failures.

use std::collections::BTreeMap;

use gputest_metadata::record::{Record, Status};

use crate::results::{Column, Header};

/// The files hold the rest, and nobody reads more than this in a log.
const MOST_FAILURES: usize = 50;

pub struct Digest {
    pub header: Header,
    pub columns: Vec<Counted>,
    /// The first of the records that did not go as expected.
    pub failures: Vec<Record>,
}

pub struct Counted {
    pub column: Column,
    pub counts: BTreeMap<Status, usize>,
    /// How many records did not go as expected.
    pub failures: usize,
}

impl Digest {
    pub fn new(header: &Header) -> Self {
        let counted = |column| Counted { column, counts: BTreeMap::new(), failures: 0 };
        let columns = header.columns().into_iter().map(counted).collect();
        Self { header: header.clone(), columns, failures: Vec::new() }
    }

    pub fn add(&mut self, record: &Record) {
        let counted = self.columns.iter_mut().find(|each| each.column.holds(&record.device));
        let Some(counted) = counted else { return };
        *counted.counts.entry(record.status).or_default() += 1;
        if !record.is_as_expected() {
            counted.failures += 1;
            if self.failures.len() < MOST_FAILURES {
                self.failures.push(record.clone());
            }
        }
    }

    pub fn ran_any(&self) -> bool {
        self.columns
            .iter()
            .flat_map(|each| each.counts.keys())
            .any(|status| *status != Status::Skip)
    }

    pub fn failure_count(&self) -> usize {
        self.columns.iter().map(|counted| counted.failures).sum()
    }
}
