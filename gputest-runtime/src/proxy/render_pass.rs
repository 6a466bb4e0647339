//! Render passes, which are only forwarded.

use std::ops::Range;

use wgpu::custom::{self, DispatchBuffer, DispatchQuerySet};

use super::buffer::slice_of;
use super::objects::BindGroup;
use super::wrapper::{Unwrap, forward};
use crate::compat::{RangeSize, methods_that_differ};

/// The same pass in each encoder that stands behind a proxy.
#[derive(Debug)]
pub(super) struct RenderPass(pub Vec<wgpu::RenderPass<'static>>);

impl RenderPass {
    fn each(&mut self, call: impl FnMut(&mut wgpu::RenderPass<'static>)) {
        self.0.iter_mut().for_each(call);
    }
}

/// Notes that a draw, which no pass sees, may write the buffers of `group`.
pub(super) fn lose_buffers_of(group: Option<&custom::DispatchBindGroup>) {
    if let Some(record) = group.and_then(|group| group.as_custom::<BindGroup>()?.record.as_ref()) {
        record.lose_buffers();
    }
}

impl custom::RenderPassInterface for RenderPass {
    fn set_index_buffer(
        &mut self,
        buffer: &DispatchBuffer,
        format: wgpu::IndexFormat,
        offset: wgpu::BufferAddress,
        size: Option<RangeSize>,
    ) {
        self.each(|pass| pass.set_index_buffer(slice_of(buffer, offset, size), format));
    }

    fn set_bind_group(
        &mut self,
        index: u32,
        group: Option<&custom::DispatchBindGroup>,
        offsets: &[u32],
    ) {
        lose_buffers_of(group);
        self.each(|pass| pass.set_bind_group(index, group.unwrap_proxy(), offsets));
    }

    fn execute_bundles(
        &mut self,
        bundles: &mut dyn Iterator<Item = &custom::DispatchRenderBundle>,
    ) {
        let bundles: Vec<_> = bundles.map(Unwrap::unwrap_proxy).collect();
        self.each(|pass| pass.execute_bundles(bundles.iter().copied()));
    }

    forward! { &mut self.each();
        fn set_pipeline(pipeline: &custom::DispatchRenderPipeline);
        fn set_immediates(offset: u32, data: &[u8]);
        fn set_blend_constant(color: wgpu::Color);
        fn set_scissor_rect(x: u32, y: u32, width: u32, height: u32);
        fn set_viewport(x: f32, y: f32, width: f32, height: f32, min_depth: f32, max_depth: f32);
        fn set_stencil_reference(reference: u32);

        fn draw(vertices: Range<u32>, instances: Range<u32>);
        fn draw_indexed(indices: Range<u32>, base_vertex: i32, instances: Range<u32>);
        fn draw_mesh_tasks(x: u32, y: u32, z: u32);
        fn draw_indirect(draws: &DispatchBuffer, offset: u64);
        fn draw_indexed_indirect(draws: &DispatchBuffer, offset: u64);
        fn draw_mesh_tasks_indirect(draws: &DispatchBuffer, offset: u64);
        fn multi_draw_indirect(draws: &DispatchBuffer, offset: u64, count: u32);
        fn multi_draw_indexed_indirect(draws: &DispatchBuffer, offset: u64, count: u32);
        fn multi_draw_mesh_tasks_indirect(draws: &DispatchBuffer, offset: u64, count: u32);
        fn multi_draw_indirect_count(
            draws: &DispatchBuffer, offset: u64, count: &DispatchBuffer, count_offset: u64, most: u32
        );
        fn multi_draw_indexed_indirect_count(
            draws: &DispatchBuffer, offset: u64, count: &DispatchBuffer, count_offset: u64, most: u32
        );
        fn multi_draw_mesh_tasks_indirect_count(
            draws: &DispatchBuffer, offset: u64, count: &DispatchBuffer, count_offset: u64, most: u32
        );

        fn insert_debug_marker(label: &str);
        fn push_debug_group(label: &str);
        fn pop_debug_group();
        fn write_timestamp(queries: &DispatchQuerySet, index: u32);
        fn begin_occlusion_query(index: u32);
        fn end_occlusion_query();
        fn begin_pipeline_statistics_query(queries: &DispatchQuerySet, index: u32);
        fn end_pipeline_statistics_query();
    }
    methods_that_differ!(RenderPass);
}

/// The interface demands this. The real pass ends when it is dropped, right after.
impl Drop for RenderPass {
    fn drop(&mut self) {}
}
