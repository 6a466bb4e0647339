//! A buffer through which results come back, and the proof that they really did.
//!
//! Metal reports no fault of a command buffer, and after some faults ignores later ones. A read
//! would then give the bytes of the read before. So each read ends by copying a stamp that differs
//! from the last one, and a read without its stamp means that the device is lost.

use crate::compat;

/// The most that one transfer moves. Two such chunks are in flight.
pub(super) const CHUNK: u64 = 4 << 20;

/// The bytes before the data, of which the stamp is the first word. A whole cache line keeps the
/// data aligned.
const HEADER: u64 = 64;

/// They take turns. Neither is 0, which a new buffer holds.
const STAMPS: [u32; 2] = [0x5741_4d50, 0xa8be_b2af];

pub(super) struct Staging {
    buffer: wgpu::Buffer,
    stamps: wgpu::Buffer,
    /// Which of the stamps the latest read copies.
    turn: usize,
}

impl Staging {
    /// One that holds at least `len` bytes of data.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, len: u64) -> Self {
        let label = Some("gputest staging");
        let buffer = device.create_buffer(&wgpu::BufferDescriptor {
            label,
            size: HEADER + len.next_power_of_two().max(wgpu::MAP_ALIGNMENT),
            usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let stamps = device.create_buffer(&wgpu::BufferDescriptor {
            label,
            size: size_of_val(&STAMPS) as u64,
            usage: wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        queue.write_buffer(&stamps, 0, bytemuck::cast_slice(&STAMPS));
        Self {
            buffer,
            stamps,
            turn: 0,
        }
    }

    pub fn capacity(&self) -> u64 {
        self.buffer.size() - HEADER
    }

    /// Copies `len` bytes from `from` in `source` to `to` in the data.
    pub fn copy(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        source: &wgpu::Buffer,
        from: u64,
        to: u64,
        len: u64,
    ) {
        encoder.copy_buffer_to_buffer(source, from, &self.buffer, HEADER + to, len);
    }

    /// Ends the commands of one read.
    pub fn stamp(&mut self, encoder: &mut wgpu::CommandEncoder) {
        self.turn = (self.turn + 1) % STAMPS.len();
        let size = size_of::<u32>() as u64;
        encoder.copy_buffer_to_buffer(&self.stamps, self.turn as u64 * size, &self.buffer, 0, size);
    }

    /// Asks for the first `len` bytes of data, once the commands have been submitted.
    pub fn map(&self, len: u64) {
        // A failure to map shows when the range is asked for.
        self.buffer
            .map_async(wgpu::MapMode::Read, ..HEADER + len, |_| ());
    }

    /// After waiting for the device, gives `sink` those bytes. Gives `false`, and no bytes, if the
    /// commands did not run.
    pub fn deliver(
        &self,
        len: u64,
        sink: impl FnOnce(&[u8]),
    ) -> Result<bool, compat::MapRangeError> {
        let mapped = compat::mapped(self.buffer.slice(..HEADER + len))?;
        let is_stamped = mapped.starts_with(&STAMPS[self.turn].to_le_bytes());
        if is_stamped {
            sink(&mapped[HEADER as usize..]);
        }
        drop(mapped);
        self.buffer.unmap();
        Ok(is_stamped)
    }
}
