//! Copying the first mip level of a texture to and from tight bytes: layers of rows of texels, with
//! no padding.

use gputest_metadata::outcome::{Failure, FailureKind};

use super::context::Context;
use super::readback::Readback;
use super::upload;
use crate::check::ScalarType;
use crate::check::poison::Poison;

/// The bytes that one texel takes in a copy, unless the texture cannot be copied by texels.
pub(crate) fn texel_size(texture: &wgpu::Texture) -> Result<usize, Failure> {
    let format = texture.format();
    if texture.sample_count() > 1 {
        let headline = "a multisampled texture cannot be copied";
        return Err(Failure::new(FailureKind::Test, headline)
            .help("resolve it into a texture with one sample, and use that"));
    }
    match format.block_copy_size(None) {
        Some(size) if !format.is_compressed() => Ok(size as usize),
        _ => {
            let headline = format!("a texture of {format:?} cannot be copied texel by texel");
            Err(Failure::new(FailureKind::Test, headline)
                .help("have a shader load its texels and store them in a buffer"))
        }
    }
}

/// Waits for the queue, and gives the texels.
pub(crate) fn read(readback: &Readback, texture: &wgpu::Texture) -> Result<Vec<u8>, Failure> {
    let row = texel_size(texture)? * texture.width() as usize;
    if !texture.usage().contains(wgpu::TextureUsages::COPY_SRC) {
        let headline = "the texture cannot be read, since it lacks the usage `COPY_SRC`";
        return Err(Failure::new(FailureKind::Test, headline).help(
            "create it with that usage, or have a shader load its texels and store them in a buffer",
        ));
    }
    let context = readback.context();
    let padded_row = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize);
    let step = size_of_one_copy(context, texture, padded_row);

    let mut texels = Vec::new();
    for layer in (0..texture.depth_or_array_layers()).step_by(step.depth_or_array_layers as usize) {
        for first_row in (0..texture.height()).step_by(step.height as usize) {
            let mut source = texture.as_image_copy();
            source.origin.y = first_row;
            source.origin.z = layer;
            let size = wgpu::Extent3d {
                height: step.height.min(texture.height() - first_row),
                ..step
            };
            let padded = read_padded(readback, source, size, row, padded_row)?;
            for padded in padded.chunks_exact(padded_row) {
                texels.extend_from_slice(&padded[..row]);
            }
        }
    }
    Ok(texels)
}

/// How much of a texture is copied at a time: some rows of one layer, or all of it.
fn size_of_one_copy(
    context: &Context,
    texture: &wgpu::Texture,
    padded_row: usize,
) -> wgpu::Extent3d {
    // On GL, wgpu copies nothing of a volume unless the copy starts at its first slice.
    let is_gl = context.device.adapter_info().backend == wgpu::Backend::Gl;
    if is_gl && texture.dimension() == wgpu::TextureDimension::D3 {
        return texture.size();
    }
    // A layer goes whole if a buffer can hold it, since a depth texture cannot be copied in part.
    let most_rows = context.limits.max_buffer_size / padded_row as u64;
    wgpu::Extent3d {
        width: texture.width(),
        height: most_rows.clamp(1, texture.height().into()) as u32,
        depth_or_array_layers: 1,
    }
}

/// Gives part of a texture, as rows of `row` bytes that are padded to `padded_row`.
fn read_padded(
    readback: &Readback,
    source: wgpu::TexelCopyTextureInfo<'_>,
    size: wgpu::Extent3d,
    row: usize,
    padded_row: usize,
) -> Result<Vec<u8>, Failure> {
    let context = readback.context();
    let bytes = size.depth_or_array_layers as usize * size.height as usize * padded_row;
    // On GL, wgpu skips some copies and reports no error, which would pass for a texture of zeros.
    // The texels may happen to equal one poison, but they cannot equal both.
    for poison in [Poison::First, Poison::Second] {
        let copy = upload::poisoned(context, poison, ScalarType::U32, bytes)?;
        let destination = wgpu::TexelCopyBufferInfo {
            buffer: &copy,
            layout: wgpu::TexelCopyBufferLayout {
                offset: 0,
                bytes_per_row: Some(padded_row as u32),
                rows_per_image: Some(size.height),
            },
        };
        context.checked(|| {
            context.submit(|encoder| encoder.copy_texture_to_buffer(source, destination, size))
        })?;
        let padded = readback.read_all(&copy)?;
        if !poison
            .fill(ScalarType::U32, row)
            .starts_with(&padded[..row])
        {
            return Ok(padded);
        }
    }
    let headline = "the backend did not copy the texture, which happens on GL if it is a cube map";
    Err(Failure::new(FailureKind::Test, headline)
        .help("have a shader load its texels and store them in a buffer"))
}

/// Queues the write of all the `texels` to a texture that has `COPY_DST`.
pub(crate) fn write(
    context: &Context,
    texture: &wgpu::Texture,
    texels: &[u8],
) -> Result<(), Failure> {
    // Unlike a copy from a buffer, a write takes rows of any length.
    let layout = wgpu::TexelCopyBufferLayout {
        offset: 0,
        bytes_per_row: Some(texel_size(texture)? as u32 * texture.width()),
        rows_per_image: Some(texture.height()),
    };
    let queue = &context.queue;
    context.checked(|| queue.write_texture(texture.as_image_copy(), texels, layout, texture.size()))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use gputest_metadata::device::Backend;

    use super::*;
    use crate::compat;
    use crate::device::adapters;

    #[test]
    fn a_layer_that_no_buffer_can_hold_comes_back_in_strips() {
        let mut found = Backend::ALL
            .into_iter()
            .flat_map(|backend| adapters::list(backend).unwrap_or_default());
        let (_, adapter) = found.next().expect("there is an adapter");
        // Three padded rows fit, of the seven that a layer has.
        let limits = wgpu::Limits {
            max_buffer_size: 3 * 256,
            ..Default::default()
        };
        let context =
            Context::open(&adapter.raw, Default::default(), limits, Default::default()).unwrap();
        let texture = context.device.create_texture(&wgpu::TextureDescriptor {
            size: wgpu::Extent3d {
                width: 3,
                height: 7,
                depth_or_array_layers: 2,
            },
            usage: wgpu::TextureUsages::COPY_SRC | wgpu::TextureUsages::COPY_DST,
            ..compat::plain_texture()
        });
        let texels: Vec<u8> = (0..4 * 3 * 7 * 2).collect();
        write(&context, &texture, &texels).unwrap();
        let readback = Readback::new(Arc::clone(&context));
        assert_eq!(read(&readback, &texture).unwrap(), texels);
    }
}
