//! The objects that have few methods or none.

use std::num::NonZeroUsize;
use std::pin::Pin;
use std::sync::{Arc, Mutex};

use lru::LruCache;
use wgpu::custom;

use super::owner::Owned;
use super::wrapper::{Proxy, Unwrap, forward, unwrap_both_forms};
use crate::compat::methods_that_differ;
use crate::support::lock;

/// How many layouts of one device keep their identity.
const LAYOUTS_KEPT: NonZeroUsize = NonZeroUsize::new(1024).unwrap();

/// Gives equal layouts the same proxy. wgpu compares proxies by address, and libraries use layouts
/// as keys.
#[derive(Debug)]
pub(super) struct Layouts(Mutex<LruCache<wgpu::BindGroupLayout, custom::DispatchBindGroupLayout>>);

/// A compute or render pipeline.
#[derive(Debug)]
pub(super) struct Pipeline<T> {
    pub real: T,
    pub layouts: Arc<Layouts>,
}

impl Layouts {
    pub fn new() -> Self {
        Self(Mutex::new(LruCache::new(LAYOUTS_KEPT)))
    }

    pub fn wrap(&self, real: wgpu::BindGroupLayout) -> custom::DispatchBindGroupLayout {
        let mut layouts = lock(&self.0);
        layouts
            .get_or_insert(real.clone(), || {
                custom::DispatchBindGroupLayout::custom(Proxy(real))
            })
            .clone()
    }
}

unwrap_both_forms! {
    BindGroup, DispatchBindGroup: Proxy<wgpu::BindGroup> => 0;
    BindGroupLayout, DispatchBindGroupLayout: Proxy<wgpu::BindGroupLayout> => 0;
    ComputePipeline, DispatchComputePipeline: Pipeline<wgpu::ComputePipeline> => real;
    PipelineCache, DispatchPipelineCache: Proxy<wgpu::PipelineCache> => 0;
    PipelineLayout, DispatchPipelineLayout: Proxy<wgpu::PipelineLayout> => 0;
    QuerySet, DispatchQuerySet: Proxy<wgpu::QuerySet> => 0;
    RenderBundle, DispatchRenderBundle: Proxy<wgpu::RenderBundle> => 0;
    RenderPipeline, DispatchRenderPipeline: Pipeline<wgpu::RenderPipeline> => real;
    Sampler, DispatchSampler: Proxy<wgpu::Sampler> => 0;
    ShaderModule, DispatchShaderModule: Proxy<wgpu::ShaderModule> => 0;
    Texture, DispatchTexture: Owned<wgpu::Texture> => 0;
    TextureView, DispatchTextureView: Proxy<wgpu::TextureView> => 0;
}

impl custom::BindGroupInterface for Proxy<wgpu::BindGroup> {}
impl custom::BindGroupLayoutInterface for Proxy<wgpu::BindGroupLayout> {}
impl custom::PipelineLayoutInterface for Proxy<wgpu::PipelineLayout> {}
impl custom::RenderBundleInterface for Proxy<wgpu::RenderBundle> {}
impl custom::SamplerInterface for Proxy<wgpu::Sampler> {}
impl custom::TextureViewInterface for Proxy<wgpu::TextureView> {}

impl custom::ShaderModuleInterface for Proxy<wgpu::ShaderModule> {
    fn get_compilation_info(&self) -> Pin<Box<dyn custom::ShaderCompilationInfoFuture>> {
        let real = self.0.clone();
        Box::pin(async move { real.get_compilation_info().await })
    }
}

impl custom::TextureInterface for Owned<wgpu::Texture> {
    fn create_view(
        &self,
        descriptor: &wgpu::TextureViewDescriptor<'_>,
    ) -> custom::DispatchTextureView {
        custom::DispatchTextureView::custom(Proxy(self.0.create_view(descriptor)))
    }

    forward! { &self.0; fn destroy(); }
    methods_that_differ!(Texture);
}

impl custom::ExternalTextureInterface for Proxy<wgpu::ExternalTexture> {
    forward! { &self.0; fn destroy(); }
}

impl custom::QuerySetInterface for Proxy<wgpu::QuerySet> {
    methods_that_differ!(QuerySet);
}

impl custom::PipelineCacheInterface for Proxy<wgpu::PipelineCache> {
    forward! { &self.0; fn get_data() -> Option<Vec<u8>>; }
}

impl custom::ComputePipelineInterface for Pipeline<wgpu::ComputePipeline> {
    fn get_bind_group_layout(&self, index: u32) -> custom::DispatchBindGroupLayout {
        self.layouts.wrap(self.real.get_bind_group_layout(index))
    }

    methods_that_differ!(ComputePipeline);
}

impl custom::RenderPipelineInterface for Pipeline<wgpu::RenderPipeline> {
    fn get_bind_group_layout(&self, index: u32) -> custom::DispatchBindGroupLayout {
        self.layouts.wrap(self.real.get_bind_group_layout(index))
    }
}
