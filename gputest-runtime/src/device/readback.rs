//! Reading buffers back, many at a time and in chunks, through staging that is kept.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use gputest_metadata::outcome::Failure;

use super::context::Context;
use super::staging::{CHUNK, Staging};
use super::{errors, mapping};
use crate::support::lock;

/// Pieces start at a multiple of the widest scalar, so that none is split between two chunks.
const PIECE_ALIGNMENT: u64 = 8;

/// Brings bytes back from one device.
pub(crate) struct Readback {
    context: Arc<Context>,
    /// Two, so that the device fills one while the host reads the other.
    staging: Mutex<[Option<Staging>; 2]>,
}

/// Bytes of a buffer that has `COPY_SRC` or `MAP_READ`, which start at a multiple of 4.
pub(crate) struct Wanted<'a> {
    pub buffer: &'a wgpu::Buffer,
    pub bytes: Range<usize>,
}

/// Part of one wanted range, and its place in a chunk.
struct Piece {
    /// The index of that range.
    wanted: usize,
    offset_in_range: u64,
    offset_in_chunk: u64,
    len: u64,
}

/// A chunk that the device has been told to copy.
struct InFlight {
    staging: Staging,
    len: u64,
    submission: Option<wgpu::SubmissionIndex>,
}

impl Wanted<'_> {
    fn can_be_copied(&self) -> bool {
        self.buffer.usage().contains(wgpu::BufferUsages::COPY_SRC)
    }
}

impl Readback {
    pub fn new(context: Arc<Context>) -> Self {
        Self {
            context,
            staging: Mutex::default(),
        }
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Waits for the queue, and gives `sink` the bytes of each range in order, as the range's
    /// index, an offset in it, and the bytes from there.
    pub fn read(
        &self,
        wanted: &[Wanted<'_>],
        sink: &mut dyn FnMut(usize, usize, &[u8]),
    ) -> Result<(), Failure> {
        if wanted.iter().all(Wanted::can_be_copied) {
            return self.read_copies(wanted, sink);
        }
        for (index, range) in wanted.iter().enumerate() {
            if range.can_be_copied() {
                let mut with_index = |_, offset, bytes: &[u8]| sink(index, offset, bytes);
                self.read_copies(std::slice::from_ref(range), &mut with_index)?;
            } else if !range.bytes.is_empty() {
                // This submits the writes that are still queued, and has a stamp, which a map lacks.
                self.check_life()?;
                let bytes = mapping::read(&self.context, range.buffer, range.bytes.clone())?;
                sink(index, 0, &bytes);
            }
        }
        Ok(())
    }

    /// Like [`Self::read`], for buffers that all have `COPY_SRC`.
    fn read_copies(
        &self,
        wanted: &[Wanted<'_>],
        sink: &mut dyn FnMut(usize, usize, &[u8]),
    ) -> Result<(), Failure> {
        let chunks = pack(wanted);
        let start_chunk =
            |number: usize| Some(self.start_copy(number, wanted, chunks.get(number)?));
        let mut number = 0;
        let mut next = start_chunk(0);
        while let Some(copy) = next {
            next = start_chunk(number + 1);
            self.finish_copy(number, copy, |chunk| {
                for piece in &chunks[number] {
                    let bytes = &chunk[piece.offset_in_chunk as usize..][..piece.len as usize];
                    sink(piece.wanted, piece.offset_in_range as usize, bytes);
                }
            })?;
            number += 1;
        }
        Ok(())
    }

    /// Waits for the queue, and gives any `bytes` of one buffer.
    pub fn read_range(
        &self,
        buffer: &wgpu::Buffer,
        bytes: Range<usize>,
    ) -> Result<Vec<u8>, Failure> {
        let skipped = bytes.start % wgpu::COPY_BUFFER_ALIGNMENT as usize;
        let aligned = bytes.start - skipped..bytes.end;
        let mut all = Vec::with_capacity(aligned.len());
        self.read(
            &[Wanted {
                buffer,
                bytes: aligned,
            }],
            &mut |_, _, bytes| all.extend_from_slice(bytes),
        )?;
        all.drain(..skipped);
        Ok(all)
    }

    /// Waits for the queue, and gives all the bytes of one buffer.
    pub fn read_all(&self, buffer: &wgpu::Buffer) -> Result<Vec<u8>, Failure> {
        self.read_range(buffer, 0..buffer.size() as usize)
    }

    /// Fails unless the device still runs commands.
    pub fn check_life(&self) -> Result<(), Failure> {
        let copy = self.start_copy(0, &[], &[]);
        self.finish_copy(0, copy, |_| ())
    }

    /// Has the device copy the chunk with this `number`.
    fn start_copy(&self, number: usize, wanted: &[Wanted<'_>], pieces: &[Piece]) -> InFlight {
        let context = &*self.context;
        let padded = |len: u64| len.next_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT);
        let len = match pieces.last() {
            Some(last) => last.offset_in_chunk + padded(last.len),
            None => 0,
        };
        // Taken out, so that a buffer that a failure leaves mapped is never used again.
        let kept = lock(&self.staging)[number % 2].take();
        context.catching_errors(|| {
            let mut staging = match kept {
                Some(staging) if staging.capacity() >= len => staging,
                _ => Staging::new(&context.device, &context.queue, len),
            };
            let submission = context.submit(|encoder| {
                for piece in pieces {
                    let Wanted { buffer, bytes } = &wanted[piece.wanted];
                    let from = bytes.start as u64 + piece.offset_in_range;
                    staging.copy(
                        encoder,
                        buffer,
                        from,
                        piece.offset_in_chunk,
                        padded(piece.len),
                    );
                }
                staging.stamp(encoder);
            });
            staging.map(len);
            InFlight {
                staging,
                len,
                submission,
            }
        })
    }

    /// Waits for the chunk with this `number`, and gives it to `sink`.
    fn finish_copy(
        &self,
        number: usize,
        copy: InFlight,
        sink: impl FnOnce(&[u8]),
    ) -> Result<(), Failure> {
        // An older wgpu gives a refused submission an index too, and panics at a wait for that.
        let submission = copy.submission.filter(|_| !self.context.has_failure());
        self.context.wait(submission);
        self.context.check_health()?;
        let has_run = copy
            .staging
            .deliver(copy.len, sink)
            .map_err(errors::unmappable)?;
        if !has_run {
            self.context.declare_lost(
                "it did not run the commands that it was given, and reported no error",
            );
            self.context.check_health()?;
        }
        lock(&self.staging)[number % 2] = Some(copy.staging);
        Ok(())
    }
}

/// Packs the ranges into as few chunks as will hold them.
fn pack(ranges: &[Wanted<'_>]) -> Vec<Vec<Piece>> {
    let mut chunks = Vec::new();
    let mut pieces = Vec::new();
    let mut offset_in_chunk = 0;
    for (wanted, range) in ranges.iter().enumerate() {
        let size = range.bytes.len() as u64;
        let mut offset_in_range = 0;
        while offset_in_range < size {
            let len = (size - offset_in_range).min(CHUNK - offset_in_chunk);
            pieces.push(Piece {
                wanted,
                offset_in_range,
                offset_in_chunk,
                len,
            });
            offset_in_range += len;
            offset_in_chunk = (offset_in_chunk + len).next_multiple_of(PIECE_ALIGNMENT);
            if offset_in_chunk == CHUNK {
                chunks.push(std::mem::take(&mut pieces));
                offset_in_chunk = 0;
            }
        }
    }
    if !pieces.is_empty() {
        chunks.push(pieces);
    }
    chunks
}

#[cfg(test)]
mod tests {
    use gputest_metadata::device::Backend;
    use gputest_metadata::outcome::FailureKind;

    use super::*;
    use crate::device::{adapters, upload};

    #[test]
    fn a_read_that_the_device_ignored_is_a_lost_device() {
        let mut found = Backend::ALL
            .into_iter()
            .flat_map(|backend| adapters::list(backend).unwrap_or_default());
        let (_, adapter) = found.next().expect("there is an adapter");
        let context = Context::open(
            &adapter.raw,
            Default::default(),
            Default::default(),
            Default::default(),
        )
        .unwrap();
        let buffer = upload::with_data(&context, &[1, 2, 3, 4, 5, 6, 7, 8], 8).unwrap();
        let readback = Readback::new(Arc::clone(&context));
        assert_eq!(readback.read_range(&buffer, 3..6).unwrap(), [4, 5, 6]);

        // The same read again, but its commands are never submitted.
        let mut staging = lock(&readback.staging)[0].take().unwrap();
        context.encode(|encoder| staging.stamp(encoder));
        staging.map(8);
        let copy = InFlight {
            staging,
            len: 8,
            submission: None,
        };
        let stale = readback.finish_copy(0, copy, |_| panic!("stale bytes were delivered"));
        assert_eq!(stale.unwrap_err().kind, FailureKind::DeviceLost);
    }
}
