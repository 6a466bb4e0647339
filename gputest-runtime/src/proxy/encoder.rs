//! Command encoders, their compute passes, and the commands that they finish with.

use std::sync::Mutex;

use wgpu::custom;

use super::descriptors;
use super::render_pass::RenderPass;
use super::wrapper::{Proxy, Unwrap, forward, no_ray_tracing, of_another_device};
use crate::compat::methods_that_differ;
use crate::support::lock;

/// wgpu calls most methods through a shared reference, and `finish` without giving it up.
#[derive(Debug)]
pub(super) struct Encoder(Mutex<Option<wgpu::CommandEncoder>>);

/// Commands that have not been submitted yet.
type Commands = Proxy<Mutex<Option<wgpu::CommandBuffer>>>;

#[derive(Debug)]
struct ComputePass(wgpu::ComputePass<'static>);

impl Encoder {
    pub fn new(real: wgpu::CommandEncoder) -> Self {
        Self(Mutex::new(Some(real)))
    }

    fn with_real<T>(&self, call: impl FnOnce(&mut wgpu::CommandEncoder) -> T) -> T {
        let mut real = lock(&self.0);
        call(real.as_mut().expect("wgpu's `finish` consumes the encoder"))
    }
}

/// Takes the real commands out of their proxy, to be submitted.
pub(super) fn take_commands(
    commands: &custom::DispatchCommandBuffer,
) -> Option<wgpu::CommandBuffer> {
    match commands.as_custom::<Commands>() {
        Some(proxy) => lock(&proxy.0).take(),
        None => of_another_device("CommandBuffer"),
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
        let pass = self.with_real(|real| real.begin_compute_pass(&descriptor).forget_lifetime());
        custom::DispatchComputePass::custom(ComputePass(pass))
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
        let pass = self.with_real(|real| real.begin_render_pass(&descriptor).forget_lifetime());
        custom::DispatchRenderPass::custom(RenderPass(pass))
    }

    fn finish(&mut self) -> custom::DispatchCommandBuffer {
        let real = lock(&self.0).take();
        custom::DispatchCommandBuffer::custom(Proxy(Mutex::new(
            real.map(wgpu::CommandEncoder::finish),
        )))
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
        self.with_real(|real| {
            real.resolve_query_set(
                queries.unwrap_proxy(),
                first..first + count,
                destination.unwrap_proxy(),
                offset,
            )
        });
    }

    fn transition_resources<'a>(
        &mut self,
        buffers: &mut dyn Iterator<Item = wgpu::BufferTransition<&'a custom::DispatchBuffer>>,
        textures: &mut dyn Iterator<Item = wgpu::TextureTransition<&'a custom::DispatchTexture>>,
    ) {
        self.with_real(|real| {
            real.transition_resources(
                buffers.map(descriptors::buffer_transition),
                textures.map(descriptors::texture_transition),
            )
        });
    }

    forward! { &self.with_real();
        fn copy_buffer_to_buffer(
            source: &custom::DispatchBuffer,
            source_offset: u64,
            destination: &custom::DispatchBuffer,
            destination_offset: u64,
            size: Option<u64>
        );
        fn copy_buffer_to_texture(
            source: wgpu::TexelCopyBufferInfo<'_>,
            destination: wgpu::TexelCopyTextureInfo<'_>,
            size: wgpu::Extent3d
        );
        fn copy_texture_to_buffer(
            source: wgpu::TexelCopyTextureInfo<'_>,
            destination: wgpu::TexelCopyBufferInfo<'_>,
            size: wgpu::Extent3d
        );
        fn copy_texture_to_texture(
            source: wgpu::TexelCopyTextureInfo<'_>,
            destination: wgpu::TexelCopyTextureInfo<'_>,
            size: wgpu::Extent3d
        );
        fn clear_texture(texture: &custom::DispatchTexture, range: &wgpu::ImageSubresourceRange);
        fn clear_buffer(buffer: &custom::DispatchBuffer, offset: u64, size: Option<u64>);
        fn insert_debug_marker(label: &str);
        fn push_debug_group(label: &str);
        fn pop_debug_group();
        fn write_timestamp(queries: &custom::DispatchQuerySet, index: u32);
    }
    methods_that_differ!(CommandEncoder);
}

impl custom::ComputePassInterface for ComputePass {
    forward! { &mut self.0;
        fn set_pipeline(pipeline: &custom::DispatchComputePipeline);
        fn set_bind_group(index: u32, group: Option<&custom::DispatchBindGroup>, offsets: &[u32]);
        fn set_immediates(offset: u32, data: &[u8]);
        fn insert_debug_marker(label: &str);
        fn push_debug_group(label: &str);
        fn pop_debug_group();
        fn write_timestamp(queries: &custom::DispatchQuerySet, index: u32);
        fn begin_pipeline_statistics_query(queries: &custom::DispatchQuerySet, index: u32);
        fn end_pipeline_statistics_query();
        fn dispatch_workgroups(x: u32, y: u32, z: u32);
        fn dispatch_workgroups_indirect(counts: &custom::DispatchBuffer, offset: u64);
    }
    methods_that_differ!(ComputePass);
}

/// The interface demands this. The real pass ends when it is dropped, right after.
impl Drop for ComputePass {
    fn drop(&mut self) {}
}
