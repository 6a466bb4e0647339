//! Descriptors with the real objects in place of their proxies.
//!
//! Each is a copy with only those fields replaced, so that it suits every major of wgpu.

use std::sync::Arc;

use wgpu::{BindingResource, custom};

use super::buffer::Buffer;
use super::memory::{Entry, Memory};
use super::objects::TextureView;
use super::wrapper::{Proxy, Unwrap, behind, no_ray_tracing};
use crate::compat;

/// The entries of a bind group. Arrays of resources need a place to be borrowed from, and get it here.
pub(super) struct Entries<'a>(Vec<(u32, Resource<'a>)>);

enum Resource<'a> {
    One(BindingResource<'a>),
    Buffers(Vec<wgpu::BufferBinding<'a>>),
    Samplers(Vec<&'a wgpu::Sampler>),
    Views(Vec<&'a wgpu::TextureView>),
}

impl<'a> Entries<'a> {
    pub fn new(entries: &'a [wgpu::BindGroupEntry<'a>]) -> Self {
        Self(
            entries
                .iter()
                .map(|entry| (entry.binding, Resource::new(&entry.resource)))
                .collect(),
        )
    }

    pub fn borrow(&self) -> Vec<wgpu::BindGroupEntry<'_>> {
        let mut entries = Vec::new();
        for (binding, resource) in &self.0 {
            let resource = match resource {
                Resource::One(resource) => resource.clone(),
                Resource::Buffers(buffers) => BindingResource::BufferArray(buffers),
                Resource::Samplers(samplers) => BindingResource::SamplerArray(samplers),
                Resource::Views(views) => BindingResource::TextureViewArray(views),
            };
            entries.push(wgpu::BindGroupEntry {
                binding: *binding,
                resource,
            });
        }
        entries
    }
}

impl<'a> Resource<'a> {
    fn new(resource: &'a BindingResource<'a>) -> Self {
        match resource {
            BindingResource::Buffer(buffer) => {
                Self::One(BindingResource::Buffer(buffer_binding(buffer)))
            }
            BindingResource::Sampler(sampler) => {
                Self::One(BindingResource::Sampler(sampler.unwrap_proxy()))
            }
            BindingResource::TextureView(view) => {
                Self::One(BindingResource::TextureView(view.unwrap_proxy()))
            }
            BindingResource::BufferArray(buffers) => {
                Self::Buffers(buffers.iter().map(buffer_binding).collect())
            }
            BindingResource::SamplerArray(samplers) => Self::Samplers(all(samplers)),
            BindingResource::TextureViewArray(views) => Self::Views(all(views)),
            BindingResource::AccelerationStructure(_)
            | BindingResource::AccelerationStructureArray(_) => no_ray_tracing(),
            BindingResource::ExternalTexture(texture) => {
                Self::One(BindingResource::ExternalTexture(external_texture(texture)))
            }
            // wgpu may add kinds. If one holds a proxy, wgpu says that it cannot take it.
            other => Self::One(other.clone()),
        }
    }
}

/// What a record of a bind group keeps of one of its entries.
pub(super) fn recorded_entry(entry: &wgpu::BindGroupEntry<'_>) -> (u32, Entry) {
    let recorded = match &entry.resource {
        BindingResource::Buffer(binding) => Entry::Buffer {
            memory: memory_of(binding),
            offset: binding.offset,
            size: binding.size,
        },
        BindingResource::TextureView(view) => {
            let proxy: &TextureView = behind(view.as_custom(), "TextureView");
            Entry::Texture(proxy.range.clone())
        }
        BindingResource::Sampler(sampler) => Entry::Sampler(sampler.unwrap_proxy().clone()),
        BindingResource::BufferArray(bindings) => {
            Entry::Other(bindings.iter().map(memory_of).collect())
        }
        _ => Entry::Other(Vec::new()),
    };
    (entry.binding, recorded)
}

fn memory_of(binding: &wgpu::BufferBinding<'_>) -> Arc<Memory> {
    let proxy: &Buffer = behind(binding.buffer.as_custom(), "Buffer");
    Arc::clone(&proxy.memory)
}

fn external_texture(texture: &wgpu::ExternalTexture) -> &wgpu::ExternalTexture {
    match compat::behind_external_texture::<Proxy<wgpu::ExternalTexture>>(texture) {
        Some(proxy) => &proxy.0,
        None => {
            panic!("this external texture cannot be bound on a proxy device: use `gpu.device()`")
        }
    }
}

/// The real object of each.
pub(super) fn all<T: Unwrap + Copy>(proxies: &[T]) -> Vec<T::Real> {
    proxies.iter().map(|proxy| proxy.unwrap_proxy()).collect()
}

fn buffer_binding<'a>(binding: &wgpu::BufferBinding<'a>) -> wgpu::BufferBinding<'a> {
    wgpu::BufferBinding {
        buffer: binding.buffer.unwrap_proxy(),
        ..*binding
    }
}

pub(super) fn buffer_transition(
    transition: wgpu::BufferTransition<&custom::DispatchBuffer>,
) -> wgpu::BufferTransition<&wgpu::Buffer> {
    wgpu::BufferTransition {
        buffer: transition.buffer.unwrap_proxy(),
        state: transition.state,
    }
}

pub(super) fn texture_transition<T: Unwrap>(
    transition: wgpu::TextureTransition<T>,
) -> wgpu::TextureTransition<T::Real> {
    wgpu::TextureTransition {
        texture: transition.texture.unwrap_proxy(),
        selector: transition.selector,
        state: transition.state,
    }
}

/// Implements [`Unwrap`] for a struct, given those of its fields that are or hold proxies.
macro_rules! unwrap_fields {
    ($($descriptor:ident { $($field:ident),* })*) => {$(
        impl Unwrap for wgpu::$descriptor<'_> {
            type Real = Self;

            fn unwrap_proxy(mut self) -> Self {
                $(self.$field = self.$field.unwrap_proxy();)*
                self
            }
        }
    )*};
}

unwrap_fields! {
    TexelCopyBufferInfo { buffer }
    TexelCopyTextureInfo { texture }
    ComputePipelineDescriptor { layout, module, cache }
    RenderPipelineDescriptor { layout, vertex, fragment, cache }
    MeshPipelineDescriptor { layout, task, mesh, fragment, cache }
    VertexState { module }
    FragmentState { module }
    TaskState { module }
    MeshState { module }
    ComputePassDescriptor { timestamp_writes }
    ComputePassTimestampWrites { query_set }
    // Its colour attachments are a slice, which its user must replace.
    RenderPassDescriptor { depth_stencil_attachment, timestamp_writes, occlusion_query_set }
    RenderPassColorAttachment { view, resolve_target }
    RenderPassDepthStencilAttachment { view }
    RenderPassTimestampWrites { query_set }
}
