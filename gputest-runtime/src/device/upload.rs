//! Making buffers that hold zeros, data or poison, without staging as large as they are.

use gputest_metadata::outcome::Failure;
use wgpu::BufferUsages;

use super::context::Context;
use super::errors;
use super::staging::CHUNK;
use crate::check::ScalarType;
use crate::check::poison::Poison;

/// The most poison that is sent. A larger output is filled with copies of it.
const POISON_SENT: usize = 1 << 20;

const WORD: usize = wgpu::COPY_BUFFER_ALIGNMENT as usize;

/// A buffer of `size` zeros, a multiple of 4, that a shader can bind in any way.
pub(crate) fn zeroed(context: &Context, size: u64) -> Result<wgpu::Buffer, Failure> {
    let descriptor = wgpu::BufferDescriptor {
        label: None,
        size,
        usage: BufferUsages::STORAGE
            | BufferUsages::UNIFORM
            | BufferUsages::COPY_SRC
            | BufferUsages::COPY_DST,
        mapped_at_creation: false,
    };
    context.checked(|| context.device.create_buffer(&descriptor))
}

/// A buffer of `size` bytes, a multiple of 4: `bytes`, then zeros.
pub(crate) fn with_data(
    context: &Context,
    bytes: &[u8],
    size: usize,
) -> Result<wgpu::Buffer, Failure> {
    let buffer = zeroed(context, size as u64)?;
    let (words, rest) = bytes.split_at(bytes.len() / WORD * WORD);
    if words.len() < size {
        let mut tail = rest.to_vec();
        tail.resize(size - words.len(), 0);
        context
            .queue
            .write_buffer(&buffer, words.len() as u64, &tail);
    }
    // `write_buffer` makes staging as large as the data, which is slow once that is large.
    if words.len() as u64 > 2 * CHUNK {
        stream(context, words, &buffer)?;
    } else if !words.is_empty() {
        context.queue.write_buffer(&buffer, 0, words);
    }
    Ok(buffer)
}

/// Sends `words` through two small buffers: the host fills one while the device reads the other.
fn stream(context: &Context, words: &[u8], destination: &wgpu::Buffer) -> Result<(), Failure> {
    let descriptor = wgpu::BufferDescriptor {
        label: Some("gputest staging"),
        size: CHUNK,
        usage: BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC,
        mapped_at_creation: true,
    };
    let stages = [
        context.device.create_buffer(&descriptor),
        context.device.create_buffer(&descriptor),
    ];
    let mut submissions = [None, None];
    for (number, chunk) in words.chunks(CHUNK as usize).enumerate() {
        let turn = number % stages.len();
        let stage = &stages[turn];
        let was_used = number >= stages.len();
        if was_used {
            stage.map_async(wgpu::MapMode::Write, .., |_| ());
            context.wait(submissions[turn].take());
        }
        context.check_health()?;
        let len = chunk.len() as u64;
        stage
            .get_mapped_range_mut(..len)
            .map_err(errors::unmappable)?
            .copy_from_slice(chunk);
        stage.unmap();
        let offset = number as u64 * CHUNK;
        submissions[turn] = context
            .submit(|encoder| encoder.copy_buffer_to_buffer(stage, 0, destination, offset, len));
    }
    Ok(())
}

/// A buffer of `size` bytes, a multiple of 4, with `poison` in each of its scalars.
pub(crate) fn poisoned(
    context: &Context,
    poison: Poison,
    scalar: ScalarType,
    size: usize,
) -> Result<wgpu::Buffer, Failure> {
    let sent = size.min(POISON_SENT);
    let pattern = with_data(context, &poison.fill(scalar, sent)[..sent], sent)?;
    if sent == size {
        return Ok(pattern);
    }
    let buffer = zeroed(context, size as u64)?;
    context.submit(|encoder| {
        for offset in (0..size).step_by(sent) {
            let len = sent.min(size - offset) as u64;
            encoder.copy_buffer_to_buffer(&pattern, 0, &buffer, offset as u64, len);
        }
    });
    Ok(buffer)
}
