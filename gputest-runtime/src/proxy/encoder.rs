//! Command encoders, and the commands that they finish with.

use std::fmt;
use std::sync::{Arc, Mutex};

use wgpu::custom;

use super::buffer::Buffer;
use super::compute_pass::ComputePass;
use super::descriptors;
use super::owner::Owner;
use super::recording::{Recording, Write};
use super::render_pass::RenderPass;
use super::wrapper::{Unwrap, behind, forward, no_ray_tracing};
use crate::compat::methods_that_differ;
use crate::support::lock;

/// wgpu calls most methods through a shared reference, and `finish` without giving it up.
pub(super) struct Encoder {
    real: Mutex<Option<wgpu::CommandEncoder>>,
    /// It holds `None` unless dispatches are recorded. The open compute pass shares it.
    recording: Arc<Mutex<Option<Recording>>>,
    immediate_limit: u32,
}

/// Commands that have not been submitted yet.
pub(super) struct Commands(Mutex<Option<(wgpu::CommandBuffer, Option<Recording>)>>);

impl Encoder {
    pub fn new(owner: &Owner, descriptor: &wgpu::CommandEncoderDescriptor<'_>) -> Self {
        let recording = owner
            .replayer
            .as_ref()
            .map(|_| Recording::new(&owner.device));
        Self {
            real: Mutex::new(Some(owner.device.create_command_encoder(descriptor))),
            recording: Arc::new(Mutex::new(recording)),
            immediate_limit: owner.limits.max_immediate_size,
        }
    }

    fn with_real<T>(&self, call: impl FnOnce(&mut wgpu::CommandEncoder) -> T) -> T {
        let mut real = lock(&self.real);
        call(real.as_mut().expect("wgpu's `finish` consumes the encoder"))
    }

    /// Gives a command to the encoders that only have to be valid: all but that of the replay.
    fn for_errors(&self, mut call: impl FnMut(&mut wgpu::CommandEncoder)) {
        self.with_real(&mut call);
        if let Some(recording) = lock(&self.recording).as_mut() {
            call(&mut recording.trial);
        }
    }

    /// Gives a command to every encoder.
    fn each(&self, mut call: impl FnMut(&mut wgpu::CommandEncoder)) {
        self.for_errors(&mut call);
        if let Some(recording) = lock(&self.recording).as_mut() {
            call(recording.commands());
        }
    }

    /// Records that the last command writes `size` bytes of `buffer` from `offset` on, which it copies
    /// if there is a `source`.
    fn note_write(&self, buffer: &Buffer, offset: u64, size: u64, source: Option<(&Buffer, u64)>) {
        if let Some(recording) = lock(&self.recording).as_mut() {
            recording.add_write(Write {
                memory: Arc::clone(&buffer.memory),
                bytes: offset..offset.saturating_add(size),
                source: source.map(|(source, offset)| (Arc::clone(&source.memory), offset)),
            });
        }
    }

    /// Records that the last command uses `buffer` in another way.
    fn note_use(&self, buffer: &Buffer) {
        if let Some(recording) = lock(&self.recording).as_mut() {
            recording.buffers.push(Arc::clone(&buffer.memory));
        }
    }
}

impl Commands {
    /// Takes the real commands and their recording out of `handle`, to be submitted.
    pub fn take(
        handle: &custom::DispatchCommandBuffer,
    ) -> Option<(wgpu::CommandBuffer, Option<Recording>)> {
        let proxy: &Self = behind(handle.as_custom(), "CommandBuffer");
        lock(&proxy.0).take()
    }
}

impl custom::CommandBufferInterface for Commands {}

impl custom::CommandEncoderInterface for Encoder {
    fn begin_compute_pass(
        &self,
        descriptor: &wgpu::ComputePassDescriptor<'_>,
    ) -> custom::DispatchComputePass {
        let descriptor = descriptor.clone().unwrap_proxy();
        // wgpu then checks at run time that the encoder is left alone until the pass ends.
        let real = self.with_real(|real| real.begin_compute_pass(&descriptor).forget_lifetime());
        let pass = ComputePass::new(real, &descriptor, &self.recording, self.immediate_limit);
        custom::DispatchComputePass::custom(pass)
    }

    fn begin_render_pass(
        &self,
        descriptor: &wgpu::RenderPassDescriptor<'_>,
    ) -> custom::DispatchRenderPass {
        let colors: Vec<_> = descriptor
            .color_attachments
            .iter()
            .map(|color| color.clone().unwrap_proxy())
            .collect();
        let descriptor = wgpu::RenderPassDescriptor {
            color_attachments: &colors,
            ..descriptor.clone().unwrap_proxy()
        };
        let mut passes = Vec::new();
        self.each(|encoder| passes.push(encoder.begin_render_pass(&descriptor).forget_lifetime()));
        custom::DispatchRenderPass::custom(RenderPass(passes))
    }

    fn finish(&mut self) -> custom::DispatchCommandBuffer {
        let real = lock(&self.real).take();
        let finished = real.map(|real| (real.finish(), lock(&self.recording).take()));
        custom::DispatchCommandBuffer::custom(Commands(Mutex::new(finished)))
    }

    fn copy_buffer_to_buffer(
        &self,
        source: &custom::DispatchBuffer,
        source_offset: u64,
        destination: &custom::DispatchBuffer,
        offset: u64,
        size: Option<u64>,
    ) {
        let source = Buffer::behind(source);
        let real_source = source.as_source();
        let destination = Buffer::behind(destination);
        self.each(|real| {
            real.copy_buffer_to_buffer(&real_source, source_offset, &destination.real, offset, size)
        });
        let rest_of_source = source.real.size().saturating_sub(source_offset);
        self.note_write(
            destination,
            offset,
            size.unwrap_or(rest_of_source),
            Some((source, source_offset)),
        );
    }

    fn copy_buffer_to_texture(
        &self,
        source: wgpu::TexelCopyBufferInfo<'_>,
        destination: wgpu::TexelCopyTextureInfo<'_>,
        size: wgpu::Extent3d,
    ) {
        let proxy: &Buffer = behind(source.buffer.as_custom(), "Buffer");
        self.note_use(proxy);
        let source = wgpu::TexelCopyBufferInfo {
            buffer: &proxy.as_source(),
            layout: source.layout,
        };
        self.each(|real| real.copy_buffer_to_texture(source, destination.unwrap_proxy(), size));
    }

    fn copy_texture_to_buffer(
        &self,
        source: wgpu::TexelCopyTextureInfo<'_>,
        destination: wgpu::TexelCopyBufferInfo<'_>,
        size: wgpu::Extent3d,
    ) {
        self.each(|real| {
            real.copy_texture_to_buffer(source.unwrap_proxy(), destination.unwrap_proxy(), size)
        });
        // It writes rows with gaps between them, which are not worth following.
        let proxy: &Buffer = behind(destination.buffer.as_custom(), "Buffer");
        proxy.memory.lose();
        self.note_use(proxy);
    }

    fn clear_buffer(&self, buffer: &custom::DispatchBuffer, offset: u64, size: Option<u64>) {
        let buffer = Buffer::behind(buffer);
        self.each(|real| real.clear_buffer(&buffer.real, offset, size));
        self.note_write(buffer, offset, size.unwrap_or(u64::MAX), None);
    }

    fn mark_acceleration_structures_built<'a>(
        &self,
        _: &mut dyn Iterator<Item = &'a wgpu::Blas>,
        _: &mut dyn Iterator<Item = &'a wgpu::Tlas>,
    ) {
        no_ray_tracing()
    }

    fn build_acceleration_structures<'a>(
        &self,
        _: &mut dyn Iterator<Item = &'a wgpu::BlasBuildEntry<'a>>,
        _: &mut dyn Iterator<Item = &'a wgpu::Tlas>,
    ) {
        no_ray_tracing()
    }

    fn resolve_query_set(
        &self,
        queries: &custom::DispatchQuerySet,
        first: u32,
        count: u32,
        destination: &custom::DispatchBuffer,
        offset: wgpu::BufferAddress,
    ) {
        self.each(|real| {
            real.resolve_query_set(
                queries.unwrap_proxy(),
                first..first + count,
                destination.unwrap_proxy(),
                offset,
            )
        });
        let destination = Buffer::behind(destination);
        destination.memory.lose();
        self.note_use(destination);
    }

    fn transition_resources<'a>(
        &mut self,
        buffers: &mut dyn Iterator<Item = wgpu::BufferTransition<&'a custom::DispatchBuffer>>,
        textures: &mut dyn Iterator<Item = wgpu::TextureTransition<&'a custom::DispatchTexture>>,
    ) {
        let buffers: Vec<_> = buffers.map(descriptors::buffer_transition).collect();
        let textures: Vec<_> = textures.map(descriptors::texture_transition).collect();
        self.for_errors(|real| {
            real.transition_resources(buffers.iter().cloned(), textures.iter().cloned())
        });
    }

    // A group of these may span dispatches, and so several encoders of a replay.
    forward! { &self.for_errors();
        fn insert_debug_marker(label: &str);
        fn push_debug_group(label: &str);
        fn pop_debug_group();
    }
    forward! { &self.each();
        fn copy_texture_to_texture(
            source: wgpu::TexelCopyTextureInfo<'_>,
            destination: wgpu::TexelCopyTextureInfo<'_>,
            size: wgpu::Extent3d
        );
        fn clear_texture(texture: &custom::DispatchTexture, range: &wgpu::ImageSubresourceRange);
        fn write_timestamp(queries: &custom::DispatchQuerySet, index: u32);
    }
    methods_that_differ!(CommandEncoder);
}

impl fmt::Debug for Encoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.real.fmt(f)
    }
}

impl fmt::Debug for Commands {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Commands").finish_non_exhaustive()
    }
}
