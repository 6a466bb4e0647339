//! The proxy that `gpu.device()` is under `--sanitize`, and the handles of a test's own buffers on it.

use std::sync::Arc;

use super::buffer::{self, Buffer};
use super::device::Device;
use super::errors::Errors;
use super::memory::Memory;
use super::objects::{Texture, TextureView};
use super::observer::Observer;
use super::owner::Owner;
use super::replay::Replayer;
use crate::compat;
use crate::device::Context;
use crate::dispatch::{BufferRange, Contents, TextureRange};

/// Stands in for the device of a case.
pub(crate) struct CaseDevice {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    owner: Arc<Owner>,
}

/// A test's buffer, as a library takes it on a [`CaseDevice`].
pub(crate) struct LentBuffer {
    pub handle: wgpu::Buffer,
    memory: Arc<Memory>,
}

impl CaseDevice {
    pub(super) fn new(context: &Context, observer: Arc<Observer>) -> Self {
        let owner = Arc::new(Owner {
            device: context.device.clone(),
            queue: context.queue.clone(),
            limits: context.limits.clone(),
            replayer: Some(Replayer::new(context.apart(), Arc::clone(&observer))),
        });
        let device = Device::new(Arc::clone(&owner), Errors::Forwarded(observer));
        Self {
            queue: wgpu::Queue::from_custom(device.own_queue()),
            device: wgpu::Device::from_custom(device),
            owner,
        }
    }

    /// A handle for all of the real buffer of `range`.
    pub fn lend_buffer(&self, range: BufferRange) -> LentBuffer {
        let memory = Memory::new(range);
        let descriptor = wgpu::BufferDescriptor {
            label: None,
            size: memory.real.size(),
            usage: memory.real.usage(),
            mapped_at_creation: false,
        };
        let proxy = Buffer::new(Arc::clone(&memory), Arc::clone(&self.owner));
        LentBuffer {
            handle: buffer::handle_for(proxy, &self.device, &descriptor),
            memory,
        }
    }

    /// A handle for a real texture.
    pub fn lend_texture(&self, real: &wgpu::Texture) -> wgpu::Texture {
        let descriptor = wgpu::TextureDescriptor {
            size: real.size(),
            mip_level_count: real.mip_level_count(),
            sample_count: real.sample_count(),
            dimension: real.dimension(),
            format: real.format(),
            usage: real.usage(),
            ..compat::plain_texture()
        };
        let proxy = Texture {
            real: real.clone(),
            owner: Arc::clone(&self.owner),
        };
        compat::custom_texture(proxy, &descriptor)
    }
}

impl LentBuffer {
    /// What is known of whether it has been written, now that a library has it.
    pub fn contents(&self) -> Contents {
        self.memory.contents()
    }
}

/// The real texels of a view, whether that is a proxy or not.
pub(crate) fn texels_behind(view: &wgpu::TextureView) -> TextureRange {
    match view.as_custom::<TextureView>() {
        Some(proxy) => proxy.range.clone(),
        None => TextureRange::whole(view.clone()),
    }
}
