//! One of a test's buffers on the device, and whether the host has a copy that is up to date.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use gputest_metadata::outcome::Failure;

use super::storage::Storage;
use crate::device::{Readback, texture};
use crate::diagnose::Writer;
use crate::dispatch::{BufferRange, Contents};
use crate::ledger::{Purpose, Record};
use crate::proxy::{CaseDevice, LentBuffer};
use crate::support::lock;

/// An output up to this size comes back with any other, since a wait costs more than its copy.
const LARGEST_PREFETCH: usize = 256 << 10;

/// A buffer that a test has made, without its element type.
pub(crate) struct TestBuffer {
    pub record: Arc<Record>,
    pub raw: Arc<wgpu::Buffer>,
    pub storage: Storage,
    cache: Mutex<Cache>,
    lent: OnceLock<LentBuffer>,
}

#[derive(Default)]
struct Cache {
    /// Whether a kernel could have written the buffer since it was last read back.
    is_stale: bool,
    /// Its contents, if they came back along with another buffer's, or for a slice.
    contents: Option<Vec<u8>>,
}

impl TestBuffer {
    pub(super) fn new(record: Arc<Record>, raw: wgpu::Buffer) -> Self {
        Self {
            record,
            raw: Arc::new(raw),
            storage: Storage::Dense,
            cache: Mutex::default(),
            lent: OnceLock::new(),
        }
    }

    /// The bytes of the raw buffer that are not padding. Guards count among them.
    pub(super) fn data_size(&self) -> usize {
        match &self.storage {
            Storage::Strided(strided) => strided.initial.len(),
            Storage::Dense | Storage::Texture(_) => self.record.bytes(),
        }
    }

    /// The test's data, as it was laid out in the raw buffer.
    pub(super) fn uploaded_to_raw(&self) -> Option<&[u8]> {
        match &self.storage {
            Storage::Dense => Some(self.record.uploaded()?.bytes),
            Storage::Strided(strided) => Some(&strided.initial),
            Storage::Texture(_) => None,
        }
    }

    /// Waits for the queue and gives its elements, unless they can be read as they lie. It fails if a
    /// guard has changed.
    pub(super) fn gather(&self, readback: &Readback) -> Result<Option<Vec<u8>>, Failure> {
        let elements = match &self.storage {
            Storage::Dense => return Ok(None),
            Storage::Strided(strided) => {
                strided.elements_in(readback.read_all(&self.raw)?, &self.record)?
            }
            Storage::Texture(storage) => texture::read(readback, &storage.texture)?,
        };
        Ok(Some(elements))
    }

    /// Fails if a guard has changed. A dispatch can do that after the last check of the elements.
    pub(super) fn verify_guards(&self, readback: &Readback) -> Result<(), Failure> {
        let has_guards = matches!(self.storage, Storage::Strided(_));
        if has_guards && self.record.history().writes > 0 {
            self.gather(readback)
                .map_err(|failure| failure.at(self.record.created))?;
        }
        Ok(())
    }

    /// Waits for the queue, and gives some `bytes` of its elements, wherever those lie.
    pub(super) fn read_elements(
        &self,
        readback: &Readback,
        bytes: Range<usize>,
    ) -> Result<Vec<u8>, Failure> {
        match self.gather(readback)? {
            Some(all) => Ok(all[bytes].to_vec()),
            None => readback.read_range(&self.raw, bytes),
        }
    }

    /// All of it, as a dispatch binds it.
    pub(super) fn range(&self) -> BufferRange {
        let contents = if !self.record.starts_as_poison() {
            Contents::Defined
        } else if let Some(lent) = self.lent.get() {
            lent.contents()
        } else if self.record.is_exposed() {
            Contents::Unknown
        } else {
            Contents::StartedUnwritten
        };
        BufferRange {
            buffer: Arc::clone(&self.raw),
            bytes: 0..self.raw.size(),
            data_size: self.data_size() as u64,
            contents,
        }
    }

    /// The handle that a library takes, on the case's device or on the proxy that stands in for that.
    pub fn handle(&self, stand_in: Option<&CaseDevice>) -> &wgpu::Buffer {
        match stand_in {
            Some(proxy) => {
                &self
                    .lent
                    .get_or_init(|| proxy.lend_buffer(self.range()))
                    .handle
            }
            None => &self.raw,
        }
    }

    /// Notes that a dispatch which can write it has been submitted.
    pub(super) fn note_writer(&self, writer: &Arc<Writer>) {
        self.record.set_writer(Arc::clone(writer));
        *lock(&self.cache) = Cache {
            is_stale: true,
            contents: None,
        };
    }

    /// Notes that the test has had the raw buffer, so that it can change at any time.
    pub(super) fn note_exposure(&self) {
        let mut cache = lock(&self.cache);
        self.record.set_exposed(true);
        cache.contents = None;
    }

    /// Whether it is an input that may have changed since it was last verified.
    pub(super) fn needs_verifying(&self) -> bool {
        self.record.purpose == Purpose::Input
            && (lock(&self.cache).is_stale || self.record.is_exposed())
    }

    /// Notes that it is about to be read back.
    pub(super) fn begin_read(&self) {
        lock(&self.cache).is_stale = false;
    }

    /// Begins to read an input back, if it is due to be verified. One that a library has had is due
    /// only at the last chance, since it can change again at any time.
    pub(super) fn begin_verifying(&self, is_last_chance: bool) -> bool {
        let was_stale = std::mem::take(&mut lock(&self.cache).is_stale);
        if is_last_chance && self.record.is_exposed() {
            self.record.set_exposed(false);
            return true;
        }
        was_stale
    }

    /// Begins to read results back before the test asks for them, if that is worth it.
    pub(super) fn begin_prefetch(&self) -> bool {
        if self.record.bytes() > LARGEST_PREFETCH || self.record.is_exposed() {
            return false;
        }
        std::mem::take(&mut lock(&self.cache).is_stale)
    }

    /// Keeps contents that have been read back, unless they may be out of date already.
    pub(super) fn keep(&self, contents: Vec<u8>) {
        let mut cache = lock(&self.cache);
        // Another thread may have dispatched while they were on their way.
        if !cache.is_stale && !self.record.is_exposed() {
            cache.contents = Some(contents);
        }
    }

    /// Takes the contents that were kept, if there are any.
    pub(super) fn take_kept(&self) -> Option<Vec<u8>> {
        lock(&self.cache).contents.take()
    }

    /// Copies some of the contents that were kept, if there are any.
    pub(super) fn kept_range(&self, bytes: Range<usize>) -> Option<Vec<u8>> {
        let cache = lock(&self.cache);
        Some(cache.contents.as_ref()?[bytes].to_vec())
    }
}
