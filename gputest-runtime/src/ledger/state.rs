//! What one run of a test's body knows about all of its buffers together.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

use super::audit::Audit;
use super::host::HostRecords;
use super::poison::Poisoning;
use super::record::Record;
use super::saving::Saver;
use crate::support::lock;

/// The host's account of one run of a test's body.
pub(crate) struct Ledger {
    pub audit: Audit,
    pub host_records: HostRecords,
    pub poisoning: Poisoning,
    pub saver: Saver,
    /// Whether the run has `--sanitize`, which a report may otherwise suggest.
    pub is_sanitized: bool,
    /// The buffers that started with the test's data. They are held weakly, so that a test which
    /// makes one in each round of a loop does not keep them all.
    uploads: Mutex<Vec<Weak<Record>>>,
    has_checked: AtomicBool,
}

impl Ledger {
    pub fn new(poisoning: Poisoning, save_directory: Option<PathBuf>, is_sanitized: bool) -> Self {
        Self {
            audit: Audit::default(),
            host_records: HostRecords::default(),
            poisoning,
            saver: Saver::new(save_directory),
            is_sanitized,
            uploads: Mutex::default(),
            has_checked: AtomicBool::new(false),
        }
    }

    /// Takes note of a new buffer.
    pub fn add(&self, record: Record) -> Arc<Record> {
        let record = Arc::new(record);
        if !record.starts_as_poison() {
            let mut uploads = lock(&self.uploads);
            uploads.retain(|upload| upload.strong_count() > 0);
            uploads.push(Arc::downgrade(&record));
        }
        record
    }

    /// The living buffers that started with the test's data, oldest first.
    pub fn uploads(&self) -> Vec<Arc<Record>> {
        lock(&self.uploads)
            .iter()
            .filter_map(Weak::upgrade)
            .collect()
    }

    /// Notes that the test has reached a verdict on something.
    pub fn note_check(&self) {
        self.has_checked.store(true, Relaxed);
    }

    pub fn has_checked(&self) -> bool {
        self.has_checked.load(Relaxed)
    }
}
