//! A library's own device.
#![expect(
    unsafe_code,
    reason = "unsafe calls of a library are passed on as they are"
)]

use std::pin::Pin;
use std::sync::{Arc, Mutex};

use wgpu::custom;

use super::descriptors::{self, Entries};
use super::encoder::Encoder;
use super::errors::{ErrorRouter, Observer};
use super::objects::{Layouts, Pipeline};
use super::owner::{Owned, Owner};
use super::queue::{Queue, Submissions};
use super::render_bundle::BundleEncoder;
use super::wrapper::{Proxy, Unwrap, forward, no_ray_tracing};
use crate::compat::methods_that_differ;
use crate::support::{lock, panics};

/// What the end of a case needs of such a device.
#[derive(Debug)]
pub(super) struct OpenedDevice {
    real: wgpu::Device,
    errors: Arc<ErrorRouter>,
}

#[derive(Debug)]
struct Device {
    real: wgpu::Device,
    opened: Arc<OpenedDevice>,
    #[allow(
        dead_code,
        reason = "not every major of wgpu asks a device for its queue"
    )]
    queue: custom::DispatchQueue,
    submissions: Arc<Mutex<Submissions>>,
    layouts: Arc<Layouts>,
    owner: Arc<Owner>,
}

impl OpenedDevice {
    pub fn new(real: wgpu::Device, observer: Arc<Observer>) -> Self {
        Self {
            errors: ErrorRouter::install(&real, observer),
            real,
        }
    }

    /// Leaves it idle, so that whatever its work still causes belongs to the present case.
    pub fn finish_work(&self) {
        // If the wait fails, the device is lost, and the callback for that has said so.
        panics::catch(|| self.real.poll(wgpu::PollType::wait_indefinitely())).ok();
        self.errors.give_up_on_open_scopes();
    }
}

/// The two handles that a library gets.
pub(super) fn wrap(
    opened: Arc<OpenedDevice>,
    queue: wgpu::Queue,
) -> (custom::DispatchDevice, custom::DispatchQueue) {
    let owner = Arc::new(Owner {
        device: opened.real.clone(),
        queue: queue.clone(),
    });
    let submissions = Arc::default();
    let queue = custom::DispatchQueue::custom(Queue {
        real: queue,
        submissions: Arc::clone(&submissions),
    });
    let device = Device {
        real: opened.real.clone(),
        opened,
        queue: queue.clone(),
        submissions,
        layouts: Arc::new(Layouts::new()),
        owner,
    };
    (custom::DispatchDevice::custom(device), queue)
}

impl Device {
    fn pipeline<T>(&self, real: T) -> Pipeline<T> {
        Pipeline {
            real,
            layouts: Arc::clone(&self.layouts),
        }
    }
}

impl custom::DeviceInterface for Device {
    fn create_shader_module(
        &self,
        descriptor: wgpu::ShaderModuleDescriptor<'_>,
        checks: wgpu::ShaderRuntimeChecks,
    ) -> custom::DispatchShaderModule {
        // SAFETY: any check is off only if the library has made this same unsafe call.
        let real = unsafe { self.real.create_shader_module_trusted(descriptor, checks) };
        custom::DispatchShaderModule::custom(Proxy(real))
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
        custom::DispatchShaderModule::custom(Proxy(real))
    }

    fn create_bind_group_layout(
        &self,
        descriptor: &wgpu::BindGroupLayoutDescriptor<'_>,
    ) -> custom::DispatchBindGroupLayout {
        self.layouts
            .wrap(self.real.create_bind_group_layout(descriptor))
    }

    fn create_bind_group(
        &self,
        descriptor: &wgpu::BindGroupDescriptor<'_>,
    ) -> custom::DispatchBindGroup {
        let entries = Entries::new(descriptor.entries);
        let descriptor = wgpu::BindGroupDescriptor {
            layout: descriptor.layout.unwrap_proxy(),
            entries: &entries.borrow(),
            ..*descriptor
        };
        custom::DispatchBindGroup::custom(Proxy(self.real.create_bind_group(&descriptor)))
    }

    fn create_pipeline_layout(
        &self,
        descriptor: &wgpu::PipelineLayoutDescriptor<'_>,
    ) -> custom::DispatchPipelineLayout {
        let descriptor = wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &descriptors::all(descriptor.bind_group_layouts),
            ..*descriptor
        };
        custom::DispatchPipelineLayout::custom(Proxy(self.real.create_pipeline_layout(&descriptor)))
    }

    fn create_compute_pipeline(
        &self,
        descriptor: &wgpu::ComputePipelineDescriptor<'_>,
    ) -> custom::DispatchComputePipeline {
        let real = self
            .real
            .create_compute_pipeline(&descriptor.clone().unwrap_proxy());
        custom::DispatchComputePipeline::custom(self.pipeline(real))
    }

    fn create_render_pipeline(
        &self,
        descriptor: &wgpu::RenderPipelineDescriptor<'_>,
    ) -> custom::DispatchRenderPipeline {
        let real = self
            .real
            .create_render_pipeline(&descriptor.clone().unwrap_proxy());
        custom::DispatchRenderPipeline::custom(self.pipeline(real))
    }

    fn create_mesh_pipeline(
        &self,
        descriptor: &wgpu::MeshPipelineDescriptor<'_>,
    ) -> custom::DispatchRenderPipeline {
        let real = self
            .real
            .create_mesh_pipeline(&descriptor.clone().unwrap_proxy());
        custom::DispatchRenderPipeline::custom(self.pipeline(real))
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
        let real = self.real.create_buffer(descriptor);
        custom::DispatchBuffer::custom(Owned(real, Arc::clone(&self.owner)))
    }

    fn create_texture(&self, descriptor: &wgpu::TextureDescriptor<'_>) -> custom::DispatchTexture {
        let real = self.real.create_texture(descriptor);
        custom::DispatchTexture::custom(Owned(real, Arc::clone(&self.owner)))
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
        custom::DispatchCommandEncoder::custom(Encoder::new(
            self.real.create_command_encoder(descriptor),
        ))
    }

    fn create_render_bundle_encoder(
        &self,
        descriptor: &wgpu::RenderBundleEncoderDescriptor<'_>,
    ) -> custom::DispatchRenderBundleEncoder {
        custom::DispatchRenderBundleEncoder::custom(BundleEncoder::new(&self.real, descriptor))
    }

    fn set_device_lost_callback(&self, callback: custom::BoxDeviceLostCallback) {
        self.opened.errors.set_loss_callback(callback);
    }

    fn on_uncaptured_error(&self, handler: Arc<dyn wgpu::UncapturedErrorHandler>) {
        self.opened.errors.set_handler(handler);
    }

    fn push_error_scope(&self, filter: wgpu::ErrorFilter) -> u32 {
        self.opened.errors.push(filter)
    }

    fn pop_error_scope(&self, depth: u32) -> Pin<Box<dyn custom::PopErrorScopeFuture>> {
        Box::pin(self.opened.errors.pop(depth))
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
                    submission_index.and_then(|number| lock(&self.submissions).index_of(number));
                wgpu::PollType::Wait {
                    submission_index,
                    timeout,
                }
            }
        };
        self.real.poll(poll)
    }

    forward! { &self.real;
        fn features() -> wgpu::Features;
        fn limits() -> wgpu::Limits;
        fn adapter_info() -> wgpu::AdapterInfo;
        fn get_internal_counters() -> wgpu::InternalCounters;
        fn generate_allocator_report() -> Option<wgpu::AllocatorReport>;
        fn destroy();
    }
    methods_that_differ!(Device);
}
