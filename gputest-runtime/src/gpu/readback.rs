//! Reading buffers back, many at a time and in chunks, through staging that is kept.

use gputest_metadata::outcome::{Failure, FailureKind};

use super::context::{Context, failure, lock};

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
            chunks[last].push(Piece { source, from, to, len });
            // Aligned so that no scalar is split between two pieces.
            (from, to) = (from + len, (to + len).next_multiple_of(8));
        }
    }
    chunks
}

pub(super) fn unmappable(error: wgpu::MapRangeError) -> Failure {
    failure(FailureKind::DeviceLost, format!("cannot map the device's memory: {error}"))
}

impl Context {
    /// Gives `sink` the first bytes of each source, in order, as `(source, offset, bytes)`.
    pub fn read(
        &self,
        sources: &[(&wgpu::Buffer, usize)],
        sink: &mut dyn FnMut(usize, usize, &[u8]),
    ) -> Result<(), Failure> {
        // Taken out, so that a buffer that a failure leaves mapped is never used again.
        let mut staging = std::mem::take(&mut *lock(&self.staging));
        let chunks = pack(sources.iter().map(|&(_, size)| size as u64));
        let mut start = |index: usize| {
            Some(self.start_copy(sources, chunks.get(index)?, &mut staging[index % 2]))
        };
        let (mut index, mut current) = (0, start(0));
        while let Some((buffer, len, submission)) = current {
            current = start(index + 1);
            self.wait(submission);
            self.healthy()?;
            let mapped = buffer.get_mapped_range(..len).map_err(unmappable)?;
            for piece in &chunks[index] {
                let bytes = &mapped[piece.to as usize..][..piece.len as usize];
                sink(piece.source, piece.from as usize, bytes);
            }
            drop(mapped);
            buffer.unmap();
            index += 1;
        }
        *lock(&self.staging) = staging;
        Ok(())
    }

    fn start_copy(
        &self,
        sources: &[(&wgpu::Buffer, usize)],
        pieces: &[Piece],
        staging: &mut Option<wgpu::Buffer>,
    ) -> (wgpu::Buffer, u64, Option<wgpu::SubmissionIndex>) {
        let padded = |len: u64| len.next_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT);
        let len = pieces.last().map_or(0, |last| last.to + padded(last.len));
        staging.take_if(|buffer| buffer.size() < len);
        let buffer = staging.get_or_insert_with(|| {
            self.device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("gputest staging"),
                size: len.next_power_of_two(),
                usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
                mapped_at_creation: false,
            })
        });
        let mut encoder = self.device.create_command_encoder(&Default::default());
        for piece in pieces {
            let source = sources[piece.source].0;
            encoder.copy_buffer_to_buffer(source, piece.from, buffer, piece.to, padded(piece.len));
        }
        let submission = self.queue.submit([encoder.finish()]);
        // A failure to map shows when the range is asked for.
        buffer.map_async(wgpu::MapMode::Read, ..len, |_| ());
        (buffer.clone(), len, submission)
    }
}
