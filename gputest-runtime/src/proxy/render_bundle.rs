//! Encoders of render bundles.
//!
//! A proxy must be `Send`, and the real encoder is not. So the commands are recorded, and given to a
//! real encoder at `finish`, which is also when wgpu validates them.

use std::fmt;
use std::ops::Range;

use wgpu::custom;

use super::buffer::slice_of;
use super::render_pass::lose_buffers_of;
use super::wrapper::{Proxy, Unwrap};
use crate::compat::{RangeSize, methods_that_differ};

pub(super) struct BundleEncoder {
    device: wgpu::Device,
    label: Option<String>,
    color_formats: Vec<Option<wgpu::TextureFormat>>,
    /// The descriptor, without the two fields above that it borrows.
    rest: wgpu::RenderBundleEncoderDescriptor<'static>,
    commands: Vec<Box<dyn Command>>,
}

trait Command: Send + Sync {
    fn replay<'a>(&'a self, encoder: &mut wgpu::RenderBundleEncoder<'a>);
}

/// A call, with the objects that the real encoder borrows until it is finished.
struct Call<T, F> {
    objects: T,
    call: F,
}

impl<T, F> Command for Call<T, F>
where
    T: Send + Sync,
    F: for<'a> Fn(&'a T, &mut wgpu::RenderBundleEncoder<'a>) + Send + Sync,
{
    fn replay<'a>(&'a self, encoder: &mut wgpu::RenderBundleEncoder<'a>) {
        (self.call)(&self.objects, encoder);
    }
}

impl BundleEncoder {
    pub fn new(
        device: &wgpu::Device,
        descriptor: &wgpu::RenderBundleEncoderDescriptor<'_>,
    ) -> Self {
        Self {
            device: device.clone(),
            label: descriptor.label.map(str::to_owned),
            color_formats: descriptor.color_formats.to_vec(),
            rest: wgpu::RenderBundleEncoderDescriptor {
                label: None,
                color_formats: &[],
                depth_stencil: descriptor.depth_stencil,
                sample_count: descriptor.sample_count,
                multiview: descriptor.multiview,
            },
            commands: Vec::new(),
        }
    }

    fn record<T: Send + Sync + 'static>(
        &mut self,
        objects: T,
        call: impl for<'a> Fn(&'a T, &mut wgpu::RenderBundleEncoder<'a>) + Send + Sync + 'static,
    ) {
        self.commands.push(Box::new(Call { objects, call }));
    }
}

impl custom::RenderBundleEncoderInterface for BundleEncoder {
    fn set_pipeline(&mut self, pipeline: &custom::DispatchRenderPipeline) {
        self.record(pipeline.clone(), |pipeline, encoder| {
            encoder.set_pipeline(pipeline.unwrap_proxy())
        });
    }

    fn set_bind_group(
        &mut self,
        index: u32,
        group: Option<&custom::DispatchBindGroup>,
        offsets: &[wgpu::DynamicOffset],
    ) {
        lose_buffers_of(group);
        let offsets = offsets.to_vec();
        self.record(group.cloned(), move |group, encoder| {
            encoder.set_bind_group(index, group.as_ref().unwrap_proxy(), &offsets)
        });
    }

    fn set_index_buffer(
        &mut self,
        buffer: &custom::DispatchBuffer,
        format: wgpu::IndexFormat,
        offset: wgpu::BufferAddress,
        size: Option<RangeSize>,
    ) {
        self.record(buffer.clone(), move |buffer, encoder| {
            encoder.set_index_buffer(slice_of(buffer, offset, size), format)
        });
    }

    fn set_immediates(&mut self, offset: u32, data: &[u8]) {
        self.record(data.to_vec(), move |data, encoder| {
            encoder.set_immediates(offset, data)
        });
    }

    fn draw(&mut self, vertices: Range<u32>, instances: Range<u32>) {
        self.record((), move |(), encoder| {
            encoder.draw(vertices.clone(), instances.clone())
        });
    }

    fn draw_indexed(&mut self, indices: Range<u32>, base_vertex: i32, instances: Range<u32>) {
        self.record((), move |(), encoder| {
            encoder.draw_indexed(indices.clone(), base_vertex, instances.clone())
        });
    }

    fn draw_indirect(&mut self, draws: &custom::DispatchBuffer, offset: wgpu::BufferAddress) {
        self.record(draws.clone(), move |draws, encoder| {
            encoder.draw_indirect(draws.unwrap_proxy(), offset)
        });
    }

    fn draw_indexed_indirect(
        &mut self,
        draws: &custom::DispatchBuffer,
        offset: wgpu::BufferAddress,
    ) {
        self.record(draws.clone(), move |draws, encoder| {
            encoder.draw_indexed_indirect(draws.unwrap_proxy(), offset)
        });
    }

    fn finish(self, descriptor: &wgpu::RenderBundleDescriptor<'_>) -> custom::DispatchRenderBundle {
        let of_encoder = wgpu::RenderBundleEncoderDescriptor {
            label: self.label.as_deref(),
            color_formats: &self.color_formats,
            ..self.rest
        };
        let mut encoder = self.device.create_render_bundle_encoder(&of_encoder);
        for command in &self.commands {
            command.replay(&mut encoder);
        }
        custom::DispatchRenderBundle::custom(Proxy(encoder.finish(descriptor)))
    }

    methods_that_differ!(RenderBundleEncoder);
}

impl fmt::Debug for BundleEncoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BundleEncoder")
            .field("label", &self.label)
            .finish_non_exhaustive()
    }
}
