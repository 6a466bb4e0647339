//! The objects that have few methods or none.

use std::fmt;
use std::num::NonZeroUsize;
use std::pin::Pin;
use std::sync::{Arc, Mutex};

use lru::LruCache;
use wgpu::custom;

use super::memory::GroupRecord;
use super::owner::Owner;
use super::shaders::{DeclaredLayout, GroupLayout, ModuleRecord, PipelineRecord};
use super::wrapper::{Proxy, Recorded, Unwrap, forward, unwrap_both_forms};
use crate::compat::methods_that_differ;
use crate::dispatch::TextureRange;
use crate::support::lock;

/// How many layouts of one device keep their identity.
const LAYOUTS_KEPT: NonZeroUsize = NonZeroUsize::new(1024).unwrap();

/// Gives equal layouts the same proxy. wgpu compares proxies by address, and libraries use layouts
/// as keys.
#[derive(Debug)]
pub(super) struct Layouts(Mutex<LruCache<wgpu::BindGroupLayout, custom::DispatchBindGroupLayout>>);

pub(super) type BindGroup = Recorded<wgpu::BindGroup, GroupRecord>;
pub(super) type ShaderModule = Recorded<wgpu::ShaderModule, ModuleRecord>;
pub(super) type PipelineLayout = Recorded<wgpu::PipelineLayout, DeclaredLayout>;
pub(super) type ComputePipeline = Pipeline<wgpu::ComputePipeline>;

#[derive(Debug)]
pub(super) struct BindGroupLayout {
    real: wgpu::BindGroupLayout,
    pub entries: GroupLayout,
}

/// A compute or render pipeline.
pub(super) struct Pipeline<T> {
    pub real: T,
    pub layouts: Arc<Layouts>,
    /// Its layout, if the library has made that itself and dispatches are recorded.
    pub declared: Option<Arc<DeclaredLayout>>,
    /// Only a compute pipeline can have one.
    pub record: Option<Arc<PipelineRecord>>,
}

#[derive(Debug)]
pub(crate) struct Texture {
    pub real: wgpu::Texture,
    pub owner: Arc<Owner>,
}

#[derive(Debug)]
pub(super) struct TextureView {
    pub range: TextureRange,
}

impl<T> Pipeline<T> {
    /// The handle for `real`, which is its layout of the group at `index`.
    fn group_layout(
        &self,
        index: u32,
        real: wgpu::BindGroupLayout,
    ) -> custom::DispatchBindGroupLayout {
        let declared = self.declared.as_ref();
        let entries = declared.and_then(|layout| layout.groups.get(index as usize)?.clone());
        self.layouts.wrap(real, entries)
    }
}

impl<T: fmt::Debug> fmt::Debug for Pipeline<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.real.fmt(f)
    }
}

impl Layouts {
    pub fn new() -> Self {
        Self(Mutex::new(LruCache::new(LAYOUTS_KEPT)))
    }

    pub fn wrap(
        &self,
        real: wgpu::BindGroupLayout,
        entries: GroupLayout,
    ) -> custom::DispatchBindGroupLayout {
        let mut layouts = lock(&self.0);
        layouts
            .get_or_insert(real.clone(), || {
                custom::DispatchBindGroupLayout::custom(BindGroupLayout { real, entries })
            })
            .clone()
    }
}

unwrap_both_forms! {
    BindGroup, DispatchBindGroup: BindGroup => real;
    BindGroupLayout, DispatchBindGroupLayout: BindGroupLayout => real;
    ComputePipeline, DispatchComputePipeline: Pipeline<wgpu::ComputePipeline> => real;
    PipelineCache, DispatchPipelineCache: Proxy<wgpu::PipelineCache> => 0;
    PipelineLayout, DispatchPipelineLayout: PipelineLayout => real;
    QuerySet, DispatchQuerySet: Proxy<wgpu::QuerySet> => 0;
    RenderBundle, DispatchRenderBundle: Proxy<wgpu::RenderBundle> => 0;
    RenderPipeline, DispatchRenderPipeline: Pipeline<wgpu::RenderPipeline> => real;
    Sampler, DispatchSampler: Proxy<wgpu::Sampler> => 0;
    ShaderModule, DispatchShaderModule: ShaderModule => real;
    Texture, DispatchTexture: Texture => real;
    TextureView, DispatchTextureView: TextureView => range.view;
}

impl custom::BindGroupInterface for BindGroup {}
impl custom::BindGroupLayoutInterface for BindGroupLayout {}
impl custom::PipelineLayoutInterface for PipelineLayout {}
impl custom::RenderBundleInterface for Proxy<wgpu::RenderBundle> {}
impl custom::SamplerInterface for Proxy<wgpu::Sampler> {}
impl custom::TextureViewInterface for TextureView {}

impl custom::ShaderModuleInterface for ShaderModule {
    fn get_compilation_info(&self) -> Pin<Box<dyn custom::ShaderCompilationInfoFuture>> {
        let real = self.real.clone();
        Box::pin(async move { real.get_compilation_info().await })
    }
}

impl custom::TextureInterface for Texture {
    fn create_view(
        &self,
        descriptor: &wgpu::TextureViewDescriptor<'_>,
    ) -> custom::DispatchTextureView {
        let range = TextureRange::new(self.real.create_view(descriptor), descriptor);
        custom::DispatchTextureView::custom(TextureView { range })
    }

    forward! { &self.real; fn destroy(); }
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
        self.group_layout(index, self.real.get_bind_group_layout(index))
    }

    methods_that_differ!(ComputePipeline);
}

impl custom::RenderPipelineInterface for Pipeline<wgpu::RenderPipeline> {
    fn get_bind_group_layout(&self, index: u32) -> custom::DispatchBindGroupLayout {
        self.group_layout(index, self.real.get_bind_group_layout(index))
    }
}
