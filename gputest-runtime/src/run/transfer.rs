//! Bringing a test's buffers back, with one wait for all that a small case needs.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use gputest_metadata::outcome::{Failure, FailureKind};

use super::setup::OpenDevice;
use super::test_buffer::TestBuffer;
use crate::device::Wanted;
use crate::diagnose;
use crate::ledger::{Ledger, Purpose, Source};
use crate::support::lock;

/// Reads the buffers of one run. Each wait for the device also verifies the inputs that may have
/// changed, and brings small results along.
#[derive(Clone, Copy)]
pub(super) struct Transfer<'a> {
    pub device: &'a OpenDevice,
    pub ledger: &'a Ledger,
    pub buffers: &'a Mutex<Vec<Arc<TestBuffer>>>,
    /// Whether uploads are queued that no submission has taken along.
    pub has_unsent_uploads: &'a AtomicBool,
}

/// Gives the ledger the bytes of one buffer on the device.
pub(crate) struct DeviceSource<'a> {
    pub(super) transfer: Transfer<'a>,
    pub(super) buffer: &'a TestBuffer,
}

/// A buffer that is read back along with the one that the test has asked for.
struct Passenger {
    buffer: Arc<TestBuffer>,
    /// For results, the bytes so far.
    contents: Vec<u8>,
    /// For an input, whether any byte differs from what was uploaded.
    has_changed: bool,
}

impl Transfer<'_> {
    /// Fails if any input that could have been written has changed.
    pub fn verify_inputs(&self) -> Result<(), Failure> {
        let mut passengers = self.passengers(None);
        self.read(&mut passengers, None, &mut |_, _| ())?;
        self.deliver(passengers)
    }

    /// The inputs to verify, and the small results to bring along with `wanted`. Without a wanted
    /// buffer, the run has ended.
    fn passengers(&self, wanted: Option<&TestBuffer>) -> Vec<Passenger> {
        let mut passengers = Vec::new();
        for buffer in lock(self.buffers).iter() {
            if wanted.is_some_and(|wanted| std::ptr::eq(wanted, &**buffer)) {
                continue;
            }
            let is_due = match buffer.record.purpose {
                Purpose::Input => {
                    let is_dropped = Arc::strong_count(buffer) == 1;
                    buffer.begin_verifying(wanted.is_none() || is_dropped)
                }
                Purpose::Output | Purpose::InOut => wanted.is_some() && buffer.begin_prefetch(),
                Purpose::Scratch | Purpose::Host => false,
            };
            if is_due {
                passengers.push(Passenger {
                    buffer: Arc::clone(buffer),
                    contents: Vec::new(),
                    has_changed: false,
                });
            }
        }
        passengers
    }

    /// Waits for the queue once. The bytes of `wanted` go to `sink`, after those of the passengers.
    fn read(
        &self,
        passengers: &mut [Passenger],
        wanted: Option<&TestBuffer>,
        sink: &mut dyn FnMut(usize, &[u8]),
    ) -> Result<(), Failure> {
        let others: Vec<_> = passengers
            .iter()
            .map(|passenger| Arc::clone(&passenger.buffer))
            .collect();
        let mut receive = |index: usize, offset, bytes: &[u8]| match passengers.get_mut(index) {
            Some(passenger) => passenger.receive(offset, bytes),
            None => sink(offset, bytes),
        };
        let readback = &self.device.readback;
        let mut ranges = Vec::new();
        for (index, buffer) in others.iter().map(Arc::as_ref).chain(wanted).enumerate() {
            let mut bytes = 0..buffer.record.bytes();
            // A texture or a strided tensor takes a wait of its own.
            if let Some(elements) = buffer.gather(readback)? {
                receive(index, 0, &elements);
                bytes = 0..0;
            }
            ranges.push(Wanted {
                buffer: &buffer.raw,
                bytes,
            });
        }
        if ranges.iter().any(|range| !range.bytes.is_empty()) {
            self.has_unsent_uploads.store(false, Relaxed);
        }
        readback.read(&ranges, &mut receive)
    }

    /// Fails at the first input that has changed, and keeps the results for their checks.
    fn deliver(&self, passengers: Vec<Passenger>) -> Result<(), Failure> {
        for passenger in &passengers {
            let record = &passenger.buffer.record;
            if passenger.has_changed
                && let Some(before) = record.uploaded()
            {
                let after = self.contents(&passenger.buffer)?;
                let after = record.values(&after);
                self.ledger.saver.save(record, "found", after)?;
                let mut diagnostic = diagnose::changed_input(&record.subject(), before, after);
                if let Some(writer) = record.writer() {
                    writer.describe(&mut diagnostic);
                }
                return Err(Failure::of(FailureKind::WrongValue, diagnostic));
            }
        }
        for passenger in passengers {
            if !passenger.contents.is_empty() {
                passenger.buffer.keep(passenger.contents);
            }
        }
        Ok(())
    }

    fn contents(&self, buffer: &TestBuffer) -> Result<Vec<u8>, Failure> {
        buffer.read_elements(&self.device.readback, 0..buffer.record.bytes())
    }
}

impl Passenger {
    fn receive(&mut self, offset: usize, bytes: &[u8]) {
        let record = &self.buffer.record;
        if record.purpose == Purpose::Input
            && let Some(uploaded) = record.uploaded()
        {
            self.has_changed |= !uploaded.bytes[offset..].starts_with(bytes);
        } else {
            self.contents.extend_from_slice(bytes);
        }
    }
}

impl DeviceSource<'_> {
    /// Gives some `bytes` of the buffer. Many calls cost no more than their bytes and one whole read.
    pub fn range(&self, bytes: Range<usize>) -> Result<Vec<u8>, Failure> {
        if let Some(kept) = self.buffer.kept_range(bytes.clone()) {
            return Ok(kept);
        }
        if self.buffer.record.is_exposed() {
            return self.range_of_exposed(bytes);
        }
        let all = self.collect()?;
        let wanted = all[bytes].to_vec();
        self.buffer.keep(all);
        Ok(wanted)
    }

    /// A buffer that a library has had can change at any time, so no copy can stand in for it.
    fn range_of_exposed(&self, bytes: Range<usize>) -> Result<Vec<u8>, Failure> {
        let record = &self.buffer.record;
        let wanted = self
            .buffer
            .read_elements(&self.transfer.device.readback, bytes.clone())?;
        // The audit's copy of the whole buffer is renewed only when it is seen to be out of date.
        let is_known = record
            .history()
            .seen
            .as_ref()
            .is_some_and(|seen| seen[bytes] == wanted);
        if !is_known {
            let seen = self.contents()?;
            record.history().seen = Some(seen);
        }
        Ok(wanted)
    }
}

impl Source for DeviceSource<'_> {
    fn stream(&self, sink: &mut dyn FnMut(usize, &[u8])) -> Result<(), Failure> {
        if let Some(contents) = self.buffer.take_kept() {
            sink(0, &contents);
            return Ok(());
        }
        self.buffer.begin_read();
        let mut passengers = self.transfer.passengers(Some(self.buffer));

        // Anything may write a buffer that a library has had, so the audit needs a copy of it.
        let record = &self.buffer.record;
        let is_exposed = record.is_exposed();
        let mut seen = Vec::new();
        self.transfer
            .read(&mut passengers, Some(self.buffer), &mut |offset, bytes| {
                if is_exposed {
                    seen.extend_from_slice(bytes);
                }
                sink(offset, bytes);
            })?;
        if is_exposed {
            record.history().seen = Some(seen);
        }
        self.transfer.deliver(passengers)
    }

    fn contents(&self) -> Result<Vec<u8>, Failure> {
        self.transfer.contents(self.buffer)
    }

    fn contents_unless_destroyed(&self) -> Result<Option<Vec<u8>>, Failure> {
        // Once the device is known to be sound, an error in this read can only be the buffer's.
        self.transfer.device.context.check_health()?;
        Ok(self.contents().ok())
    }
}
