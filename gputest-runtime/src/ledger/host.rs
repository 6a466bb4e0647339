//! Results that reached the host without being in one of the test's buffers.

use std::sync::{Arc, Mutex};

use gputest_metadata::outcome::Failure;

use super::audit::Audit;
use super::record::Record;
use crate::support::lock;

/// The records of one run's host values. Their bytes stay with the test's handles.
#[derive(Default)]
pub(crate) struct HostRecords(Mutex<Vec<Arc<Record>>>);

impl HostRecords {
    pub fn add(&self, record: Record) -> Arc<Record> {
        // Whatever made the values has written them, although no dispatch of it was seen.
        record.history().writes = 1;
        let record = Arc::new(record);
        lock(&self.0).push(Arc::clone(&record));
        record
    }

    /// Fails with the oldest that the test has not looked at, if there is one.
    pub fn require_checks(&self) -> Result<(), Failure> {
        let records = lock(&self.0);
        let Some(record) = records.iter().find(|record| record.is_unchecked()) else {
            return Ok(());
        };
        Err(record
            .misuse("was never checked")
            .help("compare it with `assert_eq` or `assert_close`")
            .at(record.created))
    }

    /// Judges their checks, once the test can make no more.
    pub fn close(&self, audit: &Audit) -> Result<(), Failure> {
        // The audit reads only what may have changed since its last check, and these cannot change.
        let no_contents: Vec<u8> = Vec::new();
        let records = std::mem::take(&mut *lock(&self.0));
        for record in records {
            audit.close(&record, &no_contents)?;
        }
        Ok(())
    }
}
