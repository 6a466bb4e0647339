//! Making buffers that hold data or poison, without staging as large as they are.

use gputest_metadata::outcome::Failure;

use super::context::Context;
use super::readback::{CHUNK, unmappable};
use crate::check::Layout;
use crate::check::poison::Poison;

/// The most poison that is sent. A larger output is filled with copies of it.
const POISON_SENT: usize = 1 << 20;

impl Context {
    fn allocate(&self, size: usize) -> Result<wgpu::Buffer, Failure> {
        use wgpu::BufferUsages as Usage;
        let descriptor = wgpu::BufferDescriptor {
            label: None,
            size: size as u64,
            usage: Usage::STORAGE | Usage::UNIFORM | Usage::COPY_SRC | Usage::COPY_DST,
            mapped_at_creation: false,
        };
        let buffer = self.catching_errors(|| self.device.create_buffer(&descriptor));
        self.healthy().map(|()| buffer)
    }

    /// A buffer of `size` bytes, a multiple of 4: `bytes`, then zeros.
    pub fn upload(&self, bytes: &[u8], size: usize) -> Result<wgpu::Buffer, Failure> {
        let buffer = self.allocate(size)?;
        let (words, rest) = bytes.split_at(bytes.len() / 4 * 4);
        if words.len() < size {
            let mut tail = rest.to_vec();
            tail.resize(size - words.len(), 0);
            self.queue.write_buffer(&buffer, words.len() as u64, &tail);
        }
        if words.len() as u64 > 2 * CHUNK {
            self.stream(words, &buffer)?;
        } else if !words.is_empty() {
            self.queue.write_buffer(&buffer, 0, words);
        }
        Ok(buffer)
    }

    /// Sends `words` through two small buffers: the host fills one while the device reads the other.
    fn stream(&self, words: &[u8], to: &wgpu::Buffer) -> Result<(), Failure> {
        let descriptor = wgpu::BufferDescriptor {
            label: Some("gputest staging"),
            size: CHUNK,
            usage: wgpu::BufferUsages::MAP_WRITE | wgpu::BufferUsages::COPY_SRC,
            mapped_at_creation: true,
        };
        let mut stages = [(); 2].map(|()| (self.device.create_buffer(&descriptor), None));
        for (index, chunk) in words.chunks(CHUNK as usize).enumerate() {
            let ((stage, in_flight), len) = (&mut stages[index % 2], chunk.len() as u64);
            if let Some(submission) = in_flight.take() {
                stage.map_async(wgpu::MapMode::Write, .., |_| ());
                self.wait(submission);
            }
            self.healthy()?;
            stage
                .get_mapped_range_mut(..len)
                .map_err(unmappable)?
                .copy_from_slice(chunk);
            stage.unmap();
            let mut encoder = self.device.create_command_encoder(&Default::default());
            encoder.copy_buffer_to_buffer(stage, 0, to, index as u64 * CHUNK, len);
            *in_flight = Some(self.queue.submit([encoder.finish()]));
        }
        Ok(())
    }

    /// A buffer of `size` bytes of poison, a multiple of 4.
    pub fn poisoned(
        &self,
        poison: Poison,
        layout: Layout,
        size: usize,
    ) -> Result<wgpu::Buffer, Failure> {
        let sent = size.min(POISON_SENT);
        let start = self.upload(&poison.fill(layout.scalar, sent)[..sent], sent)?;
        if sent == size {
            return Ok(start);
        }
        let buffer = self.allocate(size)?;
        let mut encoder = self.device.create_command_encoder(&Default::default());
        for offset in (0..size).step_by(sent) {
            let len = sent.min(size - offset) as u64;
            encoder.copy_buffer_to_buffer(&start, 0, &buffer, offset as u64, len);
        }
        self.queue.submit([encoder.finish()]);
        Ok(buffer)
    }
}
