//! Render pipelines, passes and bundles.

use super::*;

const FILL: &str = "
    @group(0) @binding(0) var<uniform> red: u32;
    @vertex fn place(@location(0) corner: vec2<f32>) -> @builtin(position) vec4<f32> {
        return vec4(corner, 0.0, 1.0);
    }
    @fragment fn paint() -> @location(0) vec4<f32> {
        return vec4(f32(red) / 255.0, 0.0, 0.0, 0.0);
    }";

/// A triangle that covers the whole target.
struct Triangle {
    pipeline: wgpu::RenderPipeline,
    group: wgpu::BindGroup,
    corners: wgpu::Buffer,
    indices: wgpu::Buffer,
    target: wgpu::Texture,
}

impl Triangle {
    fn new(library: &Library) -> Self {
        let module = library.shader(FILL);
        let target = library.texture(wgpu::TextureUsages::RENDER_ATTACHMENT);
        let corner = wgpu::VertexBufferLayout {
            array_stride: 8,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes: &wgpu::vertex_attr_array![0 => Float32x2],
        };
        #[allow(
            clippy::useless_conversion,
            reason = "later majors of wgpu take an `Option`"
        )]
        let buffers = [corner.into()];
        let pipeline = library
            .device
            .create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: None,
                layout: None,
                vertex: wgpu::VertexState {
                    module: &module,
                    entry_point: None,
                    compilation_options: Default::default(),
                    buffers: &buffers,
                },
                fragment: Some(wgpu::FragmentState {
                    module: &module,
                    entry_point: None,
                    compilation_options: Default::default(),
                    targets: &[Some(target.format().into())],
                }),
                primitive: Default::default(),
                depth_stencil: None,
                multisample: Default::default(),
                multiview_mask: None,
                cache: None,
            });
        let red = library.buffer(&[200], BufferUsages::UNIFORM);
        let group = library
            .device
            .create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &pipeline.get_bind_group_layout(0),
                entries: &[wgpu::BindGroupEntry {
                    binding: 0,
                    resource: red.as_entire_binding(),
                }],
            });
        // The first corner is left out by the range that is bound.
        let corners = [0.0f32, 0.0, -1.0, -1.0, 3.0, -1.0, -1.0, 3.0].map(f32::to_bits);
        Self {
            pipeline,
            group,
            corners: library.buffer(&corners, BufferUsages::VERTEX),
            indices: library.buffer(&[0, 1, 2], BufferUsages::INDEX),
            target,
        }
    }

    fn draw<'a>(&'a self, encoder: &mut impl wgpu::util::RenderEncoder<'a>) {
        encoder.set_pipeline(&self.pipeline);
        encoder.set_bind_group(0, Some(&self.group), &[]);
        #[allow(
            clippy::useless_conversion,
            reason = "later majors of wgpu take an `Option`"
        )]
        encoder.set_vertex_buffer(0, self.corners.slice(8..).into());
        encoder.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint32);
        encoder.draw_indexed(0..3, 0, 0..1);
    }

    fn render<'a>(&'a self, library: &Library, record: impl FnOnce(&mut wgpu::RenderPass<'a>)) {
        let view = self.target.create_view(&Default::default());
        let color = wgpu::RenderPassColorAttachment {
            view: &view,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        };
        let descriptor = wgpu::RenderPassDescriptor {
            color_attachments: &[Some(color)],
            ..Default::default()
        };
        library.submit(|encoder| {
            record(&mut encoder.begin_render_pass(&descriptor).forget_lifetime())
        });
        library.see(library.read_texture(&self.target));
    }
}

#[test]
fn a_render_pass() {
    let seen = on_all(|library| {
        let triangle = Triangle::new(library);
        triangle.render(library, |pass| {
            pass.set_scissor_rect(1, 0, 1, 1);
            triangle.draw(pass);
        });
    });
    assert_seen(&seen, &["[0, 200]"]);
}

#[test]
fn a_render_bundle() {
    if !crate::compat::PROXIES_HAVE_RENDER_BUNDLES {
        return;
    }
    let seen = on_all(|library| {
        let triangle = Triangle::new(library);
        let mut encoder =
            library
                .device
                .create_render_bundle_encoder(&wgpu::RenderBundleEncoderDescriptor {
                    color_formats: &[Some(triangle.target.format())],
                    sample_count: 1,
                    ..Default::default()
                });
        triangle.draw(&mut encoder);
        let bundle = encoder.finish(&Default::default());
        triangle.render(library, |pass| pass.execute_bundles([&bundle]));
    });
    assert_seen(&seen, &["[200, 200]"]);
}
