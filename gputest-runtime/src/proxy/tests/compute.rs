//! Pipelines, bind groups and compute passes.

use super::*;

const SCALE: &str = "
    override SCALE: u32;
    var<immediate> first: u32;
    @group(0) @binding(0) var<storage, read_write> y: array<u32>;
    @compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3<u32>) {
        y[id.x] = first + SCALE * id.x;
    }";

const SAMPLE: &str = "
    @group(0) @binding(0) var source: texture_2d<f32>;
    @group(0) @binding(1) var nearest: sampler;
    @group(0) @binding(2) var mirrored: texture_storage_2d<rgba8unorm, write>;
    @compute @workgroup_size(2) fn main(@builtin(local_invocation_index) x: u32) {
        let place = vec2(0.75 - 0.5 * f32(x), 0.5);
        textureStore(mirrored, vec2(x, 0u), textureSampleLevel(source, nearest, place, 0.0));
    }";

pub(super) fn pipeline(
    library: &Library,
    source: &str,
    layout: Option<&wgpu::PipelineLayout>,
    constants: &[(&str, f64)],
) -> wgpu::ComputePipeline {
    library
        .device
        .create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some("pipeline"),
            layout,
            module: &library.shader(source),
            entry_point: None,
            compilation_options: wgpu::PipelineCompilationOptions {
                constants,
                ..Default::default()
            },
            cache: None,
        })
}

pub(super) fn group(
    library: &Library,
    layout: &wgpu::BindGroupLayout,
    resources: Vec<wgpu::BindingResource<'_>>,
) -> wgpu::BindGroup {
    let numbered = (0..).zip(resources);
    let entries: Vec<_> = numbered
        .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
        .collect();
    library
        .device
        .create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        })
}

fn dynamic_layout(library: &Library) -> wgpu::BindGroupLayout {
    let entry = wgpu::BindGroupLayoutEntry {
        binding: 0,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer {
            ty: wgpu::BufferBindingType::Storage { read_only: false },
            has_dynamic_offset: true,
            min_binding_size: None,
        },
        count: None,
    };
    library
        .device
        .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries: &[entry],
        })
}

#[test]
fn dynamic_offsets_immediates_constants_and_indirect_counts() {
    let seen = on_all(|library| {
        let group_layout = dynamic_layout(library);
        let layout = library
            .device
            .create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label: None,
                bind_group_layouts: &[Some(&group_layout)],
                immediate_size: 4,
            });
        let pipeline = pipeline(library, SCALE, Some(&layout), &[("SCALE", 10.0)]);
        let y = library.buffer(&[0; 67], BufferUsages::STORAGE);
        let counts = library.buffer(&[9, 2, 1, 1], BufferUsages::INDIRECT);
        let range = wgpu::BufferBinding {
            buffer: &y,
            offset: 0,
            size: wgpu::BufferSize::new(12),
        };
        let group = group(
            library,
            &group_layout,
            vec![wgpu::BindingResource::Buffer(range)],
        );
        library.submit(|encoder| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &group, &[0]);
            pass.set_immediates(0, &1u32.to_ne_bytes());
            pass.dispatch_workgroups(3, 1, 1);
            pass.set_bind_group(0, &group, &[256]);
            pass.set_immediates(0, &5u32.to_ne_bytes());
            pass.dispatch_workgroups_indirect(&counts, 4);
        });
        let y = library.read(&y);
        library.see([&y[..3], &y[64..]]);
    });
    assert_seen(&seen, &["[[1, 11, 21], [5, 15, 0]]"]);
}

#[test]
fn textures_samplers_timestamps_and_an_automatic_layout() {
    let seen = on_all(|library| {
        let source = library.texture(wgpu::TextureUsages::TEXTURE_BINDING);
        let mirrored = library.texture(wgpu::TextureUsages::STORAGE_BINDING);
        library.queue.write_texture(
            source.as_image_copy(),
            bytemuck::cast_slice(&[7u32, 8]),
            Default::default(),
            source.size(),
        );
        let pipeline = pipeline(library, SAMPLE, None, &[]);
        let views = [&source, &mirrored].map(|texture| texture.create_view(&Default::default()));
        let sampler = library.device.create_sampler(&Default::default());
        let resources = vec![
            wgpu::BindingResource::TextureView(&views[0]),
            wgpu::BindingResource::Sampler(&sampler),
            wgpu::BindingResource::TextureView(&views[1]),
        ];
        let group = group(library, &pipeline.get_bind_group_layout(0), resources);
        let queries = library.device.create_query_set(&wgpu::QuerySetDescriptor {
            label: None,
            ty: wgpu::QueryType::Timestamp,
            count: 2,
        });
        let ticks = library.buffer(&[0; 4], BufferUsages::QUERY_RESOLVE);
        library.submit(|encoder| {
            let writes = wgpu::ComputePassTimestampWrites {
                query_set: &queries,
                beginning_of_pass_write_index: Some(0),
                end_of_pass_write_index: Some(1),
            };
            let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
                label: None,
                timestamp_writes: Some(writes),
            });
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &group, &[]);
            pass.dispatch_workgroups(1, 1, 1);
        });
        library.see(library.read_texture(&mirrored));
        library.submit(|encoder| encoder.resolve_query_set(&queries, 0..2, &ticks, 0));
        library.see(library.read(&ticks) != [0; 4]);
    });
    assert_seen(&seen, &["[8, 7]", "true"]);
}

#[test]
fn layouts_are_equal_when_the_real_ones_are() {
    on_all(|library| {
        let layout = dynamic_layout(library);
        let pipeline = pipeline(library, SAMPLE, None, &[]);
        library.see(layout == dynamic_layout(library));
        library.see(pipeline.get_bind_group_layout(0) == pipeline.get_bind_group_layout(0));
        library.see(pipeline.get_bind_group_layout(0) == layout);
    });
}

#[test]
fn a_bad_shader_and_a_missing_group_are_refused_alike() {
    let seen = on_all(|library| {
        let module = library.shader("fn main() { oops(); }");
        library.see(&pollster::block_on(module.get_compilation_info()).messages[0].message);
        let pipeline = pipeline(library, SAMPLE, None, &[]);
        let mut encoder = library.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.dispatch_workgroups(1, 1, 1);
        drop(pass);
        library.see("recorded");
        encoder.finish();
    });
    assert_seen(&seen, &["uncaptured", "oops", "recorded", "BindGroup"]);
}
