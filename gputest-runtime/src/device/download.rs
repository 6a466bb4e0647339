//! Reading a buffer that someone else has made, in whichever way its usages allow.

use std::ops::Range;

use gputest_metadata::outcome::{Failure, FailureKind};
use wgpu::BufferUsages;

use super::context::Context;
use super::readback::Readback;
use super::staging::CHUNK;
use super::upload;

const WORD: u64 = wgpu::COPY_BUFFER_ALIGNMENT;

/// The bytes that one workgroup of `copy_words.wgsl` copies.
const BYTES_PER_WORKGROUP: u64 = 64 * WORD;

/// Waits for the queue, and gives some `bytes` that lie within `buffer`.
pub(crate) fn read(
    readback: &Readback,
    buffer: &wgpu::Buffer,
    bytes: Range<usize>,
) -> Result<Vec<u8>, Failure> {
    let usages = buffer.usage();
    let is_read_directly = usages.intersects(BufferUsages::COPY_SRC | BufferUsages::MAP_READ);
    if !is_read_directly && !usages.contains(BufferUsages::STORAGE) {
        let headline = format!("the buffer cannot be read, since it has only {usages:?}");
        return Err(Failure::new(FailureKind::Test, headline)
            .help("create it with `COPY_SRC`, `STORAGE` or `MAP_READ`"));
    }
    if bytes.is_empty() {
        return Ok(Vec::new());
    }
    let size = buffer.size();
    if (bytes.end as u64).next_multiple_of(WORD) > size {
        let headline = format!(
            "the end of a buffer of {size} bytes cannot be read, since wgpu moves only whole words"
        );
        return Err(Failure::new(FailureKind::Test, headline).help(format!(
            "round its size up to a multiple of {WORD}, or take the bytes `..{}` with \
             `gpu.download_byte_range`",
            size / WORD * WORD
        )));
    }
    if is_read_directly {
        readback.read_range(buffer, bytes)
    } else {
        read_through_shader(readback, buffer, bytes)
    }
}

/// Has a shader copy the bytes, a chunk at a time, to a buffer that can be read.
fn read_through_shader(
    readback: &Readback,
    buffer: &wgpu::Buffer,
    bytes: Range<usize>,
) -> Result<Vec<u8>, Failure> {
    let context = readback.context();
    let alignment = u64::from(context.limits.min_storage_buffer_offset_alignment);
    let largest_chunk = CHUNK.min(context.limits.max_storage_buffer_binding_size);
    let chunk = (largest_chunk / alignment).max(1) * alignment;
    let start = bytes.start as u64 / alignment * alignment;
    let end = (bytes.end as u64).next_multiple_of(WORD);

    let pipeline = context.checked(|| copying_pipeline(&context.device))?;
    let copy = upload::zeroed(context, chunk.min(end - start))?;
    let mut contents = Vec::with_capacity((end - start) as usize);
    for offset in (start..end).step_by(chunk as usize) {
        let len = chunk.min(end - offset);
        context.checked(|| submit_copy(context, &pipeline, buffer, offset..offset + len, &copy))?;
        contents.extend(readback.read_range(&copy, 0..len as usize)?);
    }
    contents.drain(..bytes.start - start as usize);
    contents.truncate(bytes.len());
    Ok(contents)
}

fn copying_pipeline(device: &wgpu::Device) -> wgpu::ComputePipeline {
    let label = Some("gputest download");
    let source = wgpu::ShaderSource::Wgsl(include_str!("copy_words.wgsl").into());
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    })
}

/// Copies some `bytes` of `original` to the start of `copy`.
fn submit_copy(
    context: &Context,
    pipeline: &wgpu::ComputePipeline,
    original: &wgpu::Buffer,
    bytes: Range<u64>,
    copy: &wgpu::Buffer,
) {
    let len = bytes.end - bytes.start;
    let original = wgpu::BufferBinding {
        buffer: original,
        offset: bytes.start,
        size: wgpu::BufferSize::new(len),
    };
    let entries = [
        wgpu::BindGroupEntry {
            binding: 0,
            resource: wgpu::BindingResource::Buffer(original),
        },
        wgpu::BindGroupEntry {
            binding: 1,
            resource: copy.as_entire_binding(),
        },
    ];
    let group = context
        .device
        .create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &entries,
        });
    context.submit(|encoder| {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(len.div_ceil(BYTES_PER_WORKGROUP) as u32, 1, 1);
    });
}
