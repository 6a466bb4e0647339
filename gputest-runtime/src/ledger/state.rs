//! What one run of a test's body knows about all of its buffers together.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

use gputest_metadata::diagnostic::Mismatch;
use gputest_metadata::outcome::{Failure, FailureKind};

use super::audit::Audit;
use super::host::HostRecords;
use super::poison::Poisoning;
use super::record::{Purpose, Record};
use super::saving::Saver;
use crate::check::Layout;
use crate::support::{Caller, lock};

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
    next_id: AtomicUsize,
    has_checked: AtomicBool,
    inspected_bytes: AtomicUsize,
    last_wrong: Mutex<Option<WrongScalar>>,
}

/// The first wrong scalar of a check that has failed.
pub(crate) struct WrongScalar {
    /// The id of its buffer's record.
    pub record: usize,
    /// Where it lies among that buffer's elements, in bytes.
    pub offset: usize,
    /// The figures in the report of that check.
    pub mismatch: Option<Box<Mismatch>>,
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
            next_id: AtomicUsize::new(0),
            has_checked: AtomicBool::new(false),
            inspected_bytes: AtomicUsize::new(0),
            last_wrong: Mutex::default(),
        }
    }

    /// An id that no other record of this run has.
    pub fn new_id(&self) -> usize {
        self.next_id.fetch_add(1, Relaxed)
    }

    /// Takes note of results on the host that take `bytes` bytes.
    pub fn add_host_values(
        &self,
        layout: Layout,
        bytes: usize,
        caller: Caller,
    ) -> Result<Arc<Record>, Failure> {
        check_element_size(layout)?;
        let len = bytes / layout.size();
        let record = Record::new(self.new_id(), Purpose::Host, layout, len, None, caller);
        Ok(self.host_records.add(record))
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

    /// Notes that the test has read or compared so many bytes.
    pub fn note_inspected(&self, bytes: usize) {
        self.inspected_bytes.fetch_add(bytes, Relaxed);
    }

    pub fn inspected_bytes(&self) -> u64 {
        self.inspected_bytes.load(Relaxed) as u64
    }

    pub(super) fn note_wrong(&self, scalar: Option<WrongScalar>) {
        *lock(&self.last_wrong) = scalar;
    }

    /// Takes the first wrong scalar of the last check that has failed.
    pub fn take_wrong(&self) -> Option<WrongScalar> {
        lock(&self.last_wrong).take()
    }

    pub fn has_checked(&self) -> bool {
        self.has_checked.load(Relaxed)
    }
}

/// Refuses a type of element that has no bytes.
pub(crate) fn check_element_size(layout: Layout) -> Result<(), Failure> {
    if layout.size() == 0 {
        let headline = "a buffer cannot hold a type of size 0";
        return Err(Failure::new(FailureKind::Test, headline));
    }
    Ok(())
}
