//! Making buffers that hold zeros, data or poison, without staging as large as they are.

use gputest_metadata::outcome::{Failure, FailureKind};
use wgpu::BufferUsages;

use super::context::Context;
use super::errors;
use super::staging::CHUNK;
use crate::check::ScalarType;
use crate::check::poison::Poison;
use crate::compat;

/// The most poison that is sent. A larger output is filled with copies of it.
const POISON_SENT: usize = 1 << 20;

const WORD: usize = wgpu::COPY_BUFFER_ALIGNMENT as usize;

/// The usages of every buffer that is made here, unless it is to be mapped.
const BASIC_USAGES: BufferUsages = BufferUsages::STORAGE
    .union(BufferUsages::UNIFORM)
    .union(BufferUsages::COPY_SRC)
    .union(BufferUsages::COPY_DST);

/// A buffer of `size` zeros, a multiple of 4, that a shader can bind in any way.
pub(crate) fn zeroed(context: &Context, size: u64) -> Result<wgpu::Buffer, Failure> {
    create(context, size, BASIC_USAGES)
}

fn create(context: &Context, size: u64, usage: BufferUsages) -> Result<wgpu::Buffer, Failure> {
    let descriptor = wgpu::BufferDescriptor {
        label: None,
        size,
        usage,
        mapped_at_creation: false,
    };
    context.checked(|| context.device.create_buffer(&descriptor))
}

/// The usages of a test's buffers. Ours do without `INDIRECT`, for which wgpu makes bind groups.
fn test_usages(context: &Context) -> BufferUsages {
    if context.has_indirect {
        BASIC_USAGES | BufferUsages::INDIRECT
    } else {
        BASIC_USAGES
    }
}

/// A copy of a test's `buffer` that has the `added` usages too, and as many of its own as can stay.
pub(crate) fn with_more_usages(
    context: &Context,
    buffer: &wgpu::Buffer,
    added: BufferUsages,
) -> Result<wgpu::Buffer, Failure> {
    let mut usages = buffer.usage() | added;
    let features = context.device.features();
    let maps_freely = features.contains(wgpu::Features::MAPPABLE_PRIMARY_BUFFERS);
    if usages.intersects(BufferUsages::MAP_READ | BufferUsages::MAP_WRITE) && !maps_freely {
        let asked_for = (buffer.usage() - test_usages(context)) | added;
        usages = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        if !usages.contains(asked_for) {
            let headline = format!(
                "a test's buffer cannot have {asked_for:?}: one that is mapped can have only \
                 `MAP_READ` and `COPY_DST`"
            );
            return Err(Failure::new(FailureKind::Test, headline).help(
                "declare `requires(MAPPABLE_PRIMARY_BUFFERS)`, which lifts that rule of wgpu",
            ));
        }
    }
    let size = buffer.size();
    let copy = create(context, size, usages)?;
    context.checked(|| {
        context.submit(|encoder| encoder.copy_buffer_to_buffer(buffer, 0, &copy, 0, size))
    })?;
    Ok(copy)
}

/// A buffer of `size` bytes, a multiple of 4: `bytes`, then zeros.
pub(crate) fn with_data(
    context: &Context,
    bytes: &[u8],
    size: usize,
) -> Result<wgpu::Buffer, Failure> {
    filled(context, bytes, size, BASIC_USAGES)
}

/// Like [`with_data`], for a buffer that a test will hold.
pub(crate) fn with_test_data(
    context: &Context,
    bytes: &[u8],
    size: usize,
) -> Result<wgpu::Buffer, Failure> {
    filled(context, bytes, size, test_usages(context))
}

fn filled(
    context: &Context,
    bytes: &[u8],
    size: usize,
    usages: BufferUsages,
) -> Result<wgpu::Buffer, Failure> {
    let buffer = create(context, size as u64, usages)?;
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
        compat::mapped_mut(stage.slice(..len))
            .map_err(errors::unmappable)?
            .copy_from_slice(chunk);
        stage.unmap();
        let offset = number as u64 * CHUNK;
        submissions[turn] = context
            .submit(|encoder| encoder.copy_buffer_to_buffer(stage, 0, destination, offset, len));
    }
    Ok(())
}

/// A test's buffer of `size` bytes, a multiple of 4, with `poison` in each of its scalars.
pub(crate) fn poisoned(
    context: &Context,
    poison: Poison,
    scalar: ScalarType,
    size: usize,
) -> Result<wgpu::Buffer, Failure> {
    let sent = size.min(POISON_SENT);
    let pattern = with_test_data(context, &poison.fill(scalar, sent)[..sent], sent)?;
    if sent == size {
        return Ok(pattern);
    }
    let buffer = create(context, size as u64, test_usages(context))?;
    context.submit(|encoder| {
        for offset in (0..size).step_by(sent) {
            let len = sent.min(size - offset) as u64;
            encoder.copy_buffer_to_buffer(&pattern, 0, &buffer, offset as u64, len);
        }
    });
    Ok(buffer)
}
