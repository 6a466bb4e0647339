//! Moving the elements of a new buffer among guards, or into a texture.

use std::sync::Arc;

use gputest_metadata::outcome::Failure;

use super::any::AnyRun;
use super::state::Run;
use super::storage::{Storage, StridedStorage, TextureSize, TextureStorage};
use super::test_buffer::TestBuffer;
use crate::device::upload;

/// A buffer that takes the place of `dense`, with the first element at `offset`.
pub(crate) fn with_strides(
    run: &Run,
    dense: &Arc<TestBuffer>,
    offset: usize,
    strides: &[usize],
) -> Result<Arc<TestBuffer>, Failure> {
    let elements = first_contents(run, dense, "strided")?;
    let poison = run.ledger().poisoning.poison;
    let record = &dense.record;
    let strided = StridedStorage::new(run.context(), record, &elements, offset, strides, poison)?;
    run.activity().has_guards = true;

    let mut raw = upload::with_test_data(run.context(), &strided.initial, strided.initial.len())?;
    // The test may have asked for more usages first.
    if raw.usage() != dense.raw.usage() {
        raw = upload::with_more_usages(run.context(), &raw, dense.raw.usage())?;
    }
    let storage = Storage::Strided(Arc::new(strided));
    Ok(run.buffers.replace(dense, raw, storage))
}

/// A buffer that takes the place of `dense`, with its elements in a texture, and that texture.
pub(crate) fn into_texture(
    run: &Run,
    dense: &Arc<TestBuffer>,
    format: wgpu::TextureFormat,
    size: TextureSize,
) -> Result<(Arc<TestBuffer>, wgpu::Texture), Failure> {
    let texels = first_contents(run, dense, "into_texture")?;
    let device = run.device();
    let storage = TextureStorage::new(
        &device.context,
        &device.proxies.adapter,
        &dense.record,
        &texels,
        format,
        size,
    )?;
    let texture = storage.texture.clone();
    let raw = upload::zeroed(run.context(), wgpu::COPY_BUFFER_ALIGNMENT)?;
    let buffer = run.buffers.replace(dense, raw, Storage::Texture(storage));
    Ok((buffer, texture))
}

/// What `buffer` started with. It fails if anything could still use the old raw buffer, or has
/// changed it. `method` is what the test has called.
fn first_contents(run: &Run, buffer: &Arc<TestBuffer>, method: &str) -> Result<Vec<u8>, Failure> {
    run.context().check_health()?;
    let record = &buffer.record;
    if !matches!(buffer.storage, Storage::Dense) {
        let problem = format!("has strides already, so `{method}` cannot move it");
        return Err(record.misuse(&problem).help("remove one of the two calls"));
    }
    // The test's handle is one holder, and the run's list of buffers is the other.
    let is_held_elsewhere = Arc::strong_count(buffer) > 2;
    if is_held_elsewhere || record.history().writes > 0 {
        let problem = format!("is in use already, so `{method}` cannot move it");
        return Err(record
            .misuse(&problem)
            .help("make that call before the buffer is bound, sliced or given to a library"));
    }
    if let Some(uploaded) = record.uploaded() {
        return Ok(uploaded.bytes.to_vec());
    }
    let poison = run.ledger().poisoning.poison;
    Ok(poison.fill(record.layout.scalar, record.bytes()))
}
