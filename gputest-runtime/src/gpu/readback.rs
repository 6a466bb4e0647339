//! Reading buffers back, many at a time and in chunks, through staging that is kept.

use std::ops::Range;

use gputest_metadata::outcome::{Failure, FailureKind};

use super::context::{Context, failure, lock};
use super::staging::Staging;

/// The most that one wait brings back. Two such chunks are in flight.
pub(super) const CHUNK: u64 = 4 << 20;

/// Part of one source, and its place in a chunk.
struct Piece {
    source: usize,
    from: u64,
    to: u64,
    len: u64,
}

/// Packs sources of these sizes into as few chunks as will hold them.
fn pack(sizes: impl Iterator<Item = u64>) -> Vec<Vec<Piece>> {
    let (mut chunks, mut to) = (Vec::<Vec<Piece>>::new(), CHUNK);
    for (source, size) in sizes.enumerate() {
        let mut from = 0;
        while from < size {
            if to == CHUNK {
                chunks.push(Vec::new());
                to = 0;
            }
            let len = (size - from).min(CHUNK - to);
            let last = chunks.len() - 1;
            chunks[last].push(Piece {
                source,
                from,
                to,
                len,
            });
            // Aligned so that no scalar is split between two pieces.
            (from, to) = (from + len, (to + len).next_multiple_of(8));
        }
    }
    chunks
}

pub(super) fn unmappable(error: wgpu::MapRangeError) -> Failure {
    failure(
        FailureKind::DeviceLost,
        format!("cannot map the device's memory: {error}"),
    )
}

/// Bytes of a buffer, which start at a multiple of 4.
type Source<'a> = (&'a wgpu::Buffer, Range<usize>);

/// A chunk that the device has been told to copy.
struct InFlight {
    staging: Staging,
    len: u64,
    submission: Option<wgpu::SubmissionIndex>,
}

impl Context {
    /// Gives `sink` the bytes of each source, in order, as `(source, offset in its range, bytes)`.
    pub fn read(
        &self,
        sources: &[Source<'_>],
        sink: &mut dyn FnMut(usize, usize, &[u8]),
    ) -> Result<(), Failure> {
        let chunks = pack(sources.iter().map(|(_, bytes)| bytes.len() as u64));
        let start = |index: usize| {
            let pieces = chunks.get(index)?;
            // Taken out, so that a buffer that a failure leaves mapped is never used again.
            let staging = lock(&self.staging)[index % 2].take();
            Some(self.catching_errors(|| self.start_copy(sources, pieces, staging)))
        };
        let mut index = 0;
        let mut current = start(0);
        while let Some(copy) = current {
            current = start(index + 1);
            let staging = self.finish_copy(copy, |chunk| {
                for piece in &chunks[index] {
                    let bytes = &chunk[piece.to as usize..][..piece.len as usize];
                    sink(piece.source, piece.from as usize, bytes);
                }
            })?;
            lock(&self.staging)[index % 2] = Some(staging);
            index += 1;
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
        self.read(&[(buffer, aligned)], &mut |_, _, bytes| {
            all.extend_from_slice(bytes)
        })?;
        all.drain(..skipped);
        Ok(all)
    }

    /// Fails unless the device still runs commands.
    pub fn require_life(&self) -> Result<(), Failure> {
        let staging = lock(&self.staging)[0].take();
        let copy = self.catching_errors(|| self.start_copy(&[], &[], staging));
        lock(&self.staging)[0] = Some(self.finish_copy(copy, |_| ())?);
        Ok(())
    }

    fn start_copy(
        &self,
        sources: &[Source<'_>],
        pieces: &[Piece],
        staging: Option<Staging>,
    ) -> InFlight {
        let padded = |len: u64| len.next_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT);
        let len = pieces.last().map_or(0, |last| last.to + padded(last.len));
        let mut staging = match staging {
            Some(staging) if staging.capacity() >= len => staging,
            _ => Staging::new(&self.device, &self.queue, len),
        };
        let mut encoder = self.device.create_command_encoder(&Default::default());
        for piece in pieces {
            let (source, bytes) = &sources[piece.source];
            let from = bytes.start as u64 + piece.from;
            staging.copy(&mut encoder, source, from, piece.to, padded(piece.len));
        }
        staging.stamp(&mut encoder);
        let submission = self.queue.submit([encoder.finish()]);
        staging.map(len);
        InFlight {
            staging,
            len,
            submission,
        }
    }

    fn finish_copy(&self, copy: InFlight, sink: impl FnOnce(&[u8])) -> Result<Staging, Failure> {
        self.wait(copy.submission);
        self.healthy()?;
        if !copy.staging.deliver(copy.len, sink).map_err(unmappable)? {
            self.declare_lost(
                "it did not run the commands that it was given, and reported no error",
            );
            self.healthy()?;
        }
        Ok(copy.staging)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::adapters;

    #[test]
    fn a_read_that_the_device_ignored_is_a_lost_device() {
        let backends = gputest_metadata::device::Backend::ALL.into_iter();
        let mut found = backends.flat_map(|backend| adapters::list(backend).unwrap_or_default());
        let (_, adapter) = found.next().expect("there is an adapter");
        let context = Context::open(&adapter, Default::default(), Default::default()).unwrap();
        let buffer = context.upload(&[1, 2, 3, 4, 5, 6, 7, 8], 8).unwrap();
        assert_eq!(context.read_range(&buffer, 3..6).unwrap(), [4, 5, 6]);

        // The same read again, but its commands are never submitted.
        let mut staging = lock(&context.staging)[0].take().unwrap();
        staging.stamp(&mut context.device.create_command_encoder(&Default::default()));
        staging.map(8);
        let copy = InFlight {
            staging,
            len: 8,
            submission: None,
        };
        let stale = context.finish_copy(copy, |_| panic!("stale bytes were delivered"));
        assert_eq!(
            stale.err().map(|failure| failure.kind),
            Some(FailureKind::DeviceLost)
        );
    }
}
