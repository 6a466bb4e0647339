//! All the buffers of one run: making them, letting go of them, and the checks that end their lives.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use gputest_metadata::outcome::{Failure, FailureKind};

use super::setup::OpenDevice;
use super::storage::Storage;
use super::test_buffer::TestBuffer;
use super::transfer::{DeviceSource, Transfer};
use crate::check::Layout;
use crate::device::{check_size, upload};
use crate::ledger::{HostCopy, Ledger, Purpose, Record, check_element_size};
use crate::support::{Caller, lock};

/// The buffers that one run of a test's body has made, and the ledger that judges them.
pub(crate) struct Buffers {
    pub ledger: Ledger,
    device: Arc<OpenDevice>,
    /// Those that the test holds, or that a check still needs.
    living: Mutex<Vec<Arc<TestBuffer>>>,
    has_unsent_uploads: AtomicBool,
    /// Whether the run fails if it ends with results that nothing has looked at.
    requires_checks: bool,
}

impl Buffers {
    pub(super) fn new(device: Arc<OpenDevice>, ledger: Ledger, requires_checks: bool) -> Self {
        Self {
            ledger,
            device,
            living: Mutex::default(),
            has_unsent_uploads: AtomicBool::new(false),
            requires_checks,
        }
    }

    /// The size of a buffer of `len` elements. A binding cannot be empty, nor end within a word.
    pub fn size_for(&self, layout: Layout, len: usize) -> Result<usize, Failure> {
        check_element_size(layout)?;
        let size = (len.max(1) as u128 * layout.size() as u128).next_multiple_of(4);
        let limit = self.device.context.limits.max_buffer_size;
        check_size(
            &format_args!("a buffer of {len} elements"),
            size,
            "max_buffer_size",
            limit,
        )?;
        Ok(size as usize)
    }

    /// Makes a buffer that holds `data`, or else poison.
    pub fn create(
        &self,
        purpose: Purpose,
        layout: Layout,
        len: usize,
        data: Option<Arc<dyn HostCopy>>,
        caller: Caller,
    ) -> Result<Arc<TestBuffer>, Failure> {
        self.release_dropped()?;
        let context = &self.device.context;
        context.check_health()?;
        let size = self.size_for(layout, len)?;
        self.has_unsent_uploads.store(true, Relaxed);
        let raw = match &data {
            Some(data) => upload::with_test_data(context, data.bytes(), size)?,
            None => upload::poisoned(context, self.ledger.poisoning.poison, layout.scalar, size)?,
        };
        let id = self.ledger.new_id();
        let record = self
            .ledger
            .add(Record::new(id, purpose, layout, len, data, caller));
        let buffer = Arc::new(TestBuffer::new(record, raw));
        lock(&self.living).push(Arc::clone(&buffer));
        Ok(buffer)
    }

    /// Replaces a buffer that nothing has used yet with a copy that has these `usages` too.
    pub fn add_usages(
        &self,
        buffer: &Arc<TestBuffer>,
        usages: wgpu::BufferUsages,
    ) -> Result<Arc<TestBuffer>, Failure> {
        let record = &buffer.record;
        // Beside the test's handle and our list, only a kernel or a slice holds a buffer.
        let is_held = Arc::strong_count(buffer) > 2;
        if is_held || record.is_exposed() || record.writer().is_some() {
            return Err(record
                .misuse("is in use already, so it cannot get other usages")
                .help("call `usage` where the buffer is made"));
        }
        if buffer.raw.usage().contains(usages) {
            return Ok(Arc::clone(buffer));
        }
        let raw = upload::with_more_usages(&self.device.context, &buffer.raw, usages)?;
        Ok(self.replace(buffer, raw, buffer.storage.clone()))
    }

    /// Where the ledger gets the bytes of `buffer` from.
    pub fn source<'a>(&'a self, buffer: &'a TestBuffer) -> DeviceSource<'a> {
        DeviceSource {
            transfer: self.transfer(),
            buffer,
        }
    }

    /// To be called before anything gets the chance to write `buffer`.
    pub(super) fn before_write(&self, buffer: &TestBuffer, caller: Caller) -> Result<(), Failure> {
        self.ledger
            .audit
            .before_write(&buffer.record, &self.source(buffer), caller)
    }

    /// To be called before the test gets the raw buffer, which it may then write at any time.
    pub fn expose(&self, buffer: &TestBuffer, caller: Caller) -> Result<(), Failure> {
        self.before_write(buffer, caller)?;
        buffer.note_exposure();
        Ok(())
    }

    /// Gives the record of `old` to a buffer that holds the same elements in another way.
    pub(super) fn replace(
        &self,
        old: &Arc<TestBuffer>,
        raw: wgpu::Buffer,
        storage: Storage,
    ) -> Arc<TestBuffer> {
        self.has_unsent_uploads.store(true, Relaxed);
        let mut new = TestBuffer::new(Arc::clone(&old.record), raw);
        new.storage = storage;
        let new = Arc::new(new);
        for buffer in lock(&self.living).iter_mut() {
            if Arc::ptr_eq(buffer, old) {
                *buffer = Arc::clone(&new);
            }
        }
        new
    }

    /// Those that the test holds, or that a check still needs, oldest first.
    pub(super) fn living(&self) -> Vec<Arc<TestBuffer>> {
        lock(&self.living).clone()
    }

    /// What was odd about the bindings of the dispatches that wrote them.
    pub fn remarks(&self) -> BTreeSet<String> {
        let mut remarks = BTreeSet::new();
        for buffer in self.living() {
            if let Some(writer) = buffer.record.writer() {
                remarks.extend(writer.remarks.iter().cloned());
            }
        }
        remarks
    }

    /// What the uniforms held in the dispatches that wrote them, each value once.
    pub fn uniforms(&self) -> Vec<String> {
        let mut uniforms = Vec::new();
        for buffer in self.living() {
            let Some(writer) = buffer.record.writer() else {
                continue;
            };
            for uniform in &writer.uniforms {
                let decoded = uniform.to_string();
                if !uniforms.contains(&decoded) {
                    uniforms.push(decoded);
                }
            }
        }
        uniforms
    }

    /// The checks that every case gets once its body has returned.
    pub(super) fn check_at_end(&self) -> Result<(), Failure> {
        self.transfer().verify_inputs()?;
        let living = self.living();
        if let Some(buffer) = living.iter().find(|buffer| self.lacks_a_check(buffer)) {
            let headline = format!("{} was never checked", buffer.record.subject());
            return Err(Failure::new(FailureKind::Test, headline)
                .help(
                    "compare it with `assert_eq` or `assert_close`, or make it with `gpu.scratch` \
                     or `gpu.scratch_from` if its contents do not matter",
                )
                .at(buffer.record.created));
        }
        if self.requires_checks {
            self.ledger.host_records.require_checks()?;
        }
        if !self.ledger.has_checked() {
            return Err(Failure::new(FailureKind::Test, "the test checked nothing").help(
                "call `assert_eq` or `assert_close` on a buffer that is not empty, or give your \
                 own verdict to `gpu.check`. If the test's own assertions or an empty result are \
                 its verdict, write `#[gputest(own_verdict)]`",
            ));
        }
        self.close(&living)?;
        self.ledger.host_records.close(&self.ledger.audit)?;
        self.ledger.audit.warn_of_loose_sums();
        Ok(())
    }

    /// Submits the uploads that are still queued, which would else be left for the next case.
    pub(super) fn send_uploads(&self) {
        if self.has_unsent_uploads.load(Relaxed) {
            self.device.context.queue.submit([]);
        }
    }

    /// Lets go of them all, and saves what they started with if the run asks for that.
    pub(super) fn release_all(&self) -> Result<(), Failure> {
        let living = std::mem::take(&mut *lock(&self.living));
        for buffer in living {
            if let Some(values) = buffer.record.uploaded() {
                self.ledger.saver.save(&buffer.record, "input", values)?;
            }
        }
        Ok(())
    }

    /// Lets go of those that the test has dropped, so that a loop does not hold them all.
    fn release_dropped(&self) -> Result<(), Failure> {
        let is_unused = |buffer: &mut Arc<TestBuffer>| {
            Arc::strong_count(buffer) == 1 && !self.is_needed_at_end(buffer)
        };
        let unused: Vec<_> = lock(&self.living).extract_if(.., is_unused).collect();
        self.close(&unused)
    }

    fn close(&self, buffers: &[Arc<TestBuffer>]) -> Result<(), Failure> {
        for buffer in buffers {
            buffer.verify_guards(&self.device.readback)?;
            self.ledger
                .audit
                .close(&buffer.record, &self.source(buffer))?;
        }
        Ok(())
    }

    fn is_needed_at_end(&self, buffer: &TestBuffer) -> bool {
        let is_to_be_saved = self.ledger.saver.is_on() && !buffer.record.starts_as_poison();
        is_to_be_saved || buffer.needs_verifying() || self.lacks_a_check(buffer)
    }

    fn lacks_a_check(&self, buffer: &TestBuffer) -> bool {
        self.requires_checks && buffer.record.is_unchecked()
    }

    fn transfer(&self) -> Transfer<'_> {
        Transfer {
            device: &self.device,
            ledger: &self.ledger,
            buffers: &self.living,
            has_unsent_uploads: &self.has_unsent_uploads,
        }
    }
}
