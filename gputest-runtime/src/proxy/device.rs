//! A device: a library's own, or the case's.
#![expect(
    unsafe_code,
    reason = "unsafe calls of a library are passed on as they are"
)]

use std::pin::Pin;
use std::sync::Arc;

use wgpu::custom;

use super::buffer::Buffer;
use super::descriptors::{self, Entries};
use super::encoder::Encoder;
use super::errors::Errors;
use super::memory::GroupRecord;
use super::objects::{BindGroupLayout, Layouts, Pipeline, PipelineLayout, ShaderModule, Texture};
use super::owner::Owner;
use super::queue::Queue;
use super::render_bundle::BundleEncoder;
use super::room;
use super::shaders::{DeclaredLayout, ModuleRecord, PipelineRecord};
use super::wrapper::{Proxy, Recorded, Unwrap, forward, no_ray_tracing};
use crate::compat::methods_that_differ;

#[derive(Debug)]
pub(super) struct Device {
    real: wgpu::Device,
    owner: Arc<Owner>,
    errors: Errors,
    queue: Queue,
    /// There is only one, since wgpu compares handles by their address.
    queue_handle: custom::DispatchQueue,
    layouts: Arc<Layouts>,
}

impl Device {
    pub fn new(owner: Arc<Owner>, errors: Errors) -> Self {
        let queue = Queue::new(Arc::clone(&owner));
        Self {
            real: owner.device.clone(),
            owner,
            errors,
            queue_handle: custom::DispatchQueue::custom(queue.clone()),
            queue,
            layouts: Arc::new(Layouts::new()),
        }
    }

    pub fn own_queue(&self) -> Queue {
        self.queue.clone()
    }

    pub fn queue_handle(&self) -> custom::DispatchQueue {
        self.queue_handle.clone()
    }

    /// What `make` gives, if dispatches are recorded.
    fn record<R>(&self, make: impl FnOnce() -> R) -> Option<Arc<R>> {
        self.owner.replayer.as_ref().map(|_| Arc::new(make()))
    }

    fn pipeline<T>(&self, real: T, layout: Option<&wgpu::PipelineLayout>) -> Pipeline<T> {
        Pipeline {
            real,
            layouts: Arc::clone(&self.layouts),
            declared: layout
                .and_then(|layout| layout.as_custom::<PipelineLayout>()?.record.clone()),
            record: None,
        }
    }
}

impl custom::DeviceInterface for Device {
    fn create_shader_module(
        &self,
        mut descriptor: wgpu::ShaderModuleDescriptor<'_>,
        checks: wgpu::ShaderRuntimeChecks,
    ) -> custom::DispatchShaderModule {
        let record = self.record(|| ModuleRecord::new(&mut descriptor, checks));
        // SAFETY: any check is off only if the library has made this same unsafe call.
        let real = unsafe { self.real.create_shader_module_trusted(descriptor, checks) };
        custom::DispatchShaderModule::custom(Recorded { real, record })
    }

    unsafe fn create_shader_module_passthrough(
        &self,
        descriptor: &wgpu::ShaderModuleDescriptorPassthrough<'_>,
    ) -> custom::DispatchShaderModule {
        // SAFETY: the caller has made the promises of this same call.
        let real = unsafe {
            self.real
                .create_shader_module_passthrough(descriptor.clone())
        };
        let record = self.record(ModuleRecord::passthrough);
        custom::DispatchShaderModule::custom(Recorded { real, record })
    }

    fn create_bind_group_layout(
        &self,
        descriptor: &wgpu::BindGroupLayoutDescriptor<'_>,
    ) -> custom::DispatchBindGroupLayout {
        let padding = room::padding(&self.owner, descriptor.entries);
        let real = if padding.is_empty() {
            self.real.create_bind_group_layout(descriptor)
        } else {
            self.real
                .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                    label: Some(&room::label(descriptor.label)),
                    entries: &[descriptor.entries, &padding].concat(),
                })
        };
        self.layouts.wrap(real, Some(descriptor.entries.into()))
    }

    fn create_bind_group(
        &self,
        descriptor: &wgpu::BindGroupDescriptor<'_>,
    ) -> custom::DispatchBindGroup {
        let entries = Entries::new(descriptor.entries);
        let real = self.real.create_bind_group(&wgpu::BindGroupDescriptor {
            layout: descriptor.layout.unwrap_proxy(),
            entries: &entries.borrow(),
            ..*descriptor
        });
        let record = self.record(|| GroupRecord {
            real: real.clone(),
            entries: descriptor
                .entries
                .iter()
                .map(descriptors::recorded_entry)
                .collect(),
        });
        custom::DispatchBindGroup::custom(Recorded { real, record })
    }

    fn create_pipeline_layout(
        &self,
        descriptor: &wgpu::PipelineLayoutDescriptor<'_>,
    ) -> custom::DispatchPipelineLayout {
        let entries_of = |layout: &Option<&wgpu::BindGroupLayout>| {
            layout.and_then(|layout| layout.as_custom::<BindGroupLayout>()?.entries.clone())
        };
        let record = self.record(|| DeclaredLayout {
            groups: descriptor
                .bind_group_layouts
                .iter()
                .map(entries_of)
                .collect(),
            immediate_size: descriptor.immediate_size,
        });
        let entries: Vec<_> = record
            .iter()
            .flat_map(|layout| layout.all_entries())
            .collect();
        let padding = room::padding(&self.owner, &entries);
        let mut real_descriptor = descriptor.clone();
        let mut groups = descriptors::all(descriptor.bind_group_layouts);
        let extra_group;
        let label;
        if !padding.is_empty() {
            extra_group = self
                .real
                .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                    label: None,
                    entries: &padding,
                });
            groups.push(Some(&extra_group));
            label = room::label(descriptor.label);
            real_descriptor.label = Some(&label);
        }
        real_descriptor.bind_group_layouts = &groups;
        let real = self.real.create_pipeline_layout(&real_descriptor);
        custom::DispatchPipelineLayout::custom(Recorded { real, record })
    }

    fn create_compute_pipeline(
        &self,
        descriptor: &wgpu::ComputePipelineDescriptor<'_>,
    ) -> custom::DispatchComputePipeline {
        let real = self
            .real
            .create_compute_pipeline(&descriptor.clone().unwrap_proxy());
        let mut pipeline = self.pipeline(real.clone(), descriptor.layout);
        if let Some(ShaderModule {
            record: Some(module),
            ..
        }) = descriptor.module.as_custom()
        {
            let record = PipelineRecord::new(
                real,
                descriptor,
                Arc::clone(module),
                pipeline.declared.clone(),
            );
            pipeline.record = Some(Arc::new(record));
        }
        custom::DispatchComputePipeline::custom(pipeline)
    }

    fn create_render_pipeline(
        &self,
        descriptor: &wgpu::RenderPipelineDescriptor<'_>,
    ) -> custom::DispatchRenderPipeline {
        let real = self
            .real
            .create_render_pipeline(&descriptor.clone().unwrap_proxy());
        custom::DispatchRenderPipeline::custom(self.pipeline(real, descriptor.layout))
    }

    fn create_mesh_pipeline(
        &self,
        descriptor: &wgpu::MeshPipelineDescriptor<'_>,
    ) -> custom::DispatchRenderPipeline {
        let real = self
            .real
            .create_mesh_pipeline(&descriptor.clone().unwrap_proxy());
        custom::DispatchRenderPipeline::custom(self.pipeline(real, descriptor.layout))
    }

    unsafe fn create_pipeline_cache(
        &self,
        descriptor: &wgpu::PipelineCacheDescriptor<'_>,
    ) -> custom::DispatchPipelineCache {
        // SAFETY: the caller has made the promises of this same call.
        let real = unsafe { self.real.create_pipeline_cache(descriptor) };
        custom::DispatchPipelineCache::custom(Proxy(real))
    }

    fn create_buffer(&self, descriptor: &wgpu::BufferDescriptor<'_>) -> custom::DispatchBuffer {
        custom::DispatchBuffer::custom(Buffer::create(&self.owner, descriptor))
    }

    fn create_texture(&self, descriptor: &wgpu::TextureDescriptor<'_>) -> custom::DispatchTexture {
        let real = self.real.create_texture(descriptor);
        custom::DispatchTexture::custom(Texture {
            real,
            owner: Arc::clone(&self.owner),
        })
    }

    fn create_external_texture(
        &self,
        descriptor: &wgpu::ExternalTextureDescriptor<'_>,
        planes: &[&wgpu::TextureView],
    ) -> custom::DispatchExternalTexture {
        let real = self
            .real
            .create_external_texture(descriptor, &descriptors::all(planes));
        custom::DispatchExternalTexture::custom(Proxy(real))
    }

    fn create_blas(
        &self,
        _: &wgpu::CreateBlasDescriptor<'_>,
        _: wgpu::BlasGeometrySizeDescriptors,
    ) -> (Option<u64>, custom::DispatchBlas) {
        no_ray_tracing()
    }

    fn create_tlas(&self, _: &wgpu::CreateTlasDescriptor<'_>) -> custom::DispatchTlas {
        no_ray_tracing()
    }

    fn create_sampler(&self, descriptor: &wgpu::SamplerDescriptor<'_>) -> custom::DispatchSampler {
        custom::DispatchSampler::custom(Proxy(self.real.create_sampler(descriptor)))
    }

    fn create_query_set(
        &self,
        descriptor: &wgpu::QuerySetDescriptor<'_>,
    ) -> custom::DispatchQuerySet {
        custom::DispatchQuerySet::custom(Proxy(self.real.create_query_set(descriptor)))
    }

    fn create_command_encoder(
        &self,
        descriptor: &wgpu::CommandEncoderDescriptor<'_>,
    ) -> custom::DispatchCommandEncoder {
        custom::DispatchCommandEncoder::custom(Encoder::new(&self.owner, descriptor))
    }

    fn create_render_bundle_encoder(
        &self,
        descriptor: &wgpu::RenderBundleEncoderDescriptor<'_>,
    ) -> custom::DispatchRenderBundleEncoder {
        custom::DispatchRenderBundleEncoder::custom(BundleEncoder::new(&self.real, descriptor))
    }

    fn set_device_lost_callback(&self, callback: custom::BoxDeviceLostCallback) {
        self.errors.set_loss_callback(&self.real, callback);
    }

    fn on_uncaptured_error(&self, handler: Arc<dyn wgpu::UncapturedErrorHandler>) {
        self.errors.set_handler(&self.real, handler);
    }

    fn push_error_scope(&self, filter: wgpu::ErrorFilter) -> u32 {
        self.errors.push(&self.real, filter)
    }

    fn pop_error_scope(&self, depth: u32) -> Pin<Box<dyn custom::PopErrorScopeFuture>> {
        self.errors.pop(depth)
    }

    unsafe fn start_graphics_debugger_capture(&self) {
        // SAFETY: the caller has made the promises of this same call.
        unsafe { self.real.start_graphics_debugger_capture() }
    }

    unsafe fn stop_graphics_debugger_capture(&self) {
        // SAFETY: the caller has made the promises of this same call.
        unsafe { self.real.stop_graphics_debugger_capture() }
    }

    fn poll(&self, poll: wgpu::wgt::PollType<u64>) -> Result<wgpu::PollStatus, wgpu::PollError> {
        let poll = match poll {
            wgpu::wgt::PollType::Poll => wgpu::PollType::Poll,
            wgpu::wgt::PollType::Wait {
                submission_index,
                timeout,
            } => {
                let submission_index =
                    submission_index.and_then(|number| self.queue.index_of(number));
                wgpu::PollType::Wait {
                    submission_index,
                    timeout,
                }
            }
        };
        self.real.poll(poll)
    }

    fn limits(&self) -> wgpu::Limits {
        self.owner.limits.clone()
    }

    fn destroy(&self) {
        if let Some(replayer) = &self.owner.replayer {
            replayer.save_findings();
        }
        self.real.destroy();
    }

    forward! { &self.real;
        fn features() -> wgpu::Features;
        fn adapter_info() -> wgpu::AdapterInfo;
        fn get_internal_counters() -> wgpu::InternalCounters;
        fn generate_allocator_report() -> Option<wgpu::AllocatorReport>;
    }
    methods_that_differ!(Device);
}
