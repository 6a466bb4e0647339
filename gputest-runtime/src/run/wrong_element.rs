//! Where on the device a wrong value lies, so that a rerun can watch who stores it.

use std::collections::VecDeque;
use std::sync::Mutex;

use gputest_metadata::diagnostic::Mismatch;
use gputest_metadata::outcome::Failure;

use super::buffers::Buffers;
use super::storage::Storage;
use crate::support::lock;

/// How many of a run's latest downloads are remembered. Each keeps its buffer alive.
const DOWNLOADS_KEPT: usize = 16;

/// The first wrong scalar of a check.
pub(crate) struct WrongElement {
    pub buffer: wgpu::Buffer,
    /// In bytes.
    pub offset: u64,
    mismatch: Option<Box<Mismatch>>,
}

/// Where a run's values on the host have come from.
#[derive(Default)]
pub(crate) struct Downloads(Mutex<VecDeque<Download>>);

struct Download {
    record: usize,
    buffer: wgpu::Buffer,
    start: usize,
}

impl Downloads {
    /// Notes that the record with this id holds the bytes of a real `buffer` from `start` on.
    pub fn add(&self, record: usize, buffer: wgpu::Buffer, start: usize) {
        let mut downloads = lock(&self.0);
        downloads.truncate(DOWNLOADS_KEPT - 1);
        downloads.push_front(Download {
            record,
            buffer,
            start,
        });
    }
}

impl WrongElement {
    /// Finds that of the last check that has failed, if it lies in a buffer.
    pub(super) fn find(buffers: &Buffers, downloads: &Downloads) -> Option<Self> {
        let wrong = buffers.ledger.take_wrong()?;
        let in_buffer = |buffer: &wgpu::Buffer, offset: usize| Self {
            buffer: buffer.clone(),
            offset: offset as u64,
            mismatch: wrong.mismatch.clone(),
        };
        if let Some(download) = lock(&downloads.0)
            .iter()
            .find(|it| it.record == wrong.record)
        {
            return Some(in_buffer(&download.buffer, download.start + wrong.offset));
        }
        let living = buffers.living();
        let own = living.iter().find(|it| it.record.id == wrong.record)?;
        match &own.storage {
            Storage::Dense => Some(in_buffer(&own.raw, wrong.offset)),
            Storage::Strided(strided) => Some(in_buffer(&own.raw, strided.offset_of(wrong.offset))),
            Storage::Texture(_) => None,
        }
    }

    /// Whether it is the one that `failure` reports first.
    pub(super) fn is_reported_by(&self, failure: &Failure) -> bool {
        self.mismatch.is_some() && self.mismatch == failure.diagnostic.mismatch
    }

    /// Whether `other`, from another run, is the same scalar of a buffer that is reported alike.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let place = |it: &Self| {
            (
                it.offset,
                it.mismatch.clone().map(|it| (it.subject, it.first)),
            )
        };
        place(self) == place(other)
    }
}
