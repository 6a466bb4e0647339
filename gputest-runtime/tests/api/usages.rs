//! What a library may do with a test's buffers.

use gputest_runtime::prelude::*;
use wgpu::BufferUsages;

use crate::{COPY, copy, fails};

/// Copies `from` to `to` with wgpu alone, in as many workgroups as `counts` holds.
fn copy_indirectly(gpu: &Gpu, from: &wgpu::Buffer, to: &wgpu::Buffer, counts: &wgpu::Buffer) {
    let device = gpu.device();
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::ShaderSource::Wgsl(COPY.into()),
        }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let entries = [(0, from), (1, to)].map(|(binding, buffer)| wgpu::BindGroupEntry {
        binding,
        resource: buffer.as_entire_binding(),
    });
    let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &entries,
    });
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.dispatch_workgroups_indirect(counts, 0);
    drop(pass);
    gpu.queue().submit([encoder.finish()]);
}

#[gputest(category("smoke"))]
fn a_buffer_can_hold_the_counts_of_a_dispatch(gpu: &Gpu) {
    let run = |gpu: &Gpu, workgroups: u32| {
        let input = gpu.random::<u32>(50, 0..1000);
        let output = gpu.output::<u32>(50);
        let counts = gpu.input(&[workgroups, 1, 1]);
        copy_indirectly(gpu, input.buffer(), output.buffer(), counts.buffer());
        output.assert_eq(input.host());
    };
    run(gpu, 1);
    fails(gpu, &["never written"], |gpu| run(gpu, 0));
}

#[gputest(category("smoke"))]
fn added_usages_keep_the_contents_and_the_checks(gpu: &Gpu) {
    let run = |gpu: &Gpu, is_copied: bool| {
        let input = gpu.random::<u32>(50, 0..1000).usage(BufferUsages::INDEX);
        let output = gpu
            .output::<u32>(50)
            .label("drawn")
            .usage(BufferUsages::VERTEX);
        if is_copied {
            copy(gpu, &input, &output);
        }
        assert!(input.buffer().usage().contains(BufferUsages::INDEX));
        assert!(output.buffer().usage().contains(BufferUsages::VERTEX));
        output.assert_eq(input.host());
    };
    run(gpu, true);
    fails(gpu, &["`drawn`", "never written"], |gpu| run(gpu, false));
    fails(gpu, &["never checked"], |gpu| {
        drop(gpu.output::<u32>(1).usage(BufferUsages::VERTEX));
    });
    fails(gpu, &["is in use already"], |gpu| {
        let output = gpu.output::<u32>(1);
        let _kernel = gpu.kernel(COPY).bind(&output);
        drop(output.usage(BufferUsages::VERTEX));
    });
}

#[gputest(category("smoke"))]
fn a_library_can_read_back_through_an_output(gpu: &Gpu) {
    let run = |gpu: &Gpu, bytes_copied: u64, is_unmapped: bool| {
        let input = gpu.random::<u32>(50, 0..1000);
        let staging = gpu.output::<u32>(50).usage(BufferUsages::MAP_READ);
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(input.buffer(), 0, staging.buffer(), 0, bytes_copied);
        gpu.queue().submit([encoder.finish()]);

        let raw = staging.buffer();
        raw.map_async(wgpu::MapMode::Read, .., |mapped| mapped.unwrap());
        gpu.device()
            .poll(wgpu::PollType::wait_indefinitely())
            .unwrap();
        if is_unmapped {
            raw.unmap();
        }
        staging.slice(1..3).assert_eq(&input.host()[1..3]);
        staging.assert_eq(input.host());
    };
    run(gpu, 200, true);
    fails(gpu, &["1 of 50", "never written"], |gpu| {
        run(gpu, 196, true)
    });
    fails(gpu, &["call `unmap`"], |gpu| run(gpu, 200, false));

    fails(gpu, &["was modified: 1 of 2"], |gpu| {
        let input = gpu.input(&[1u32, 2]).usage(BufferUsages::MAP_READ);
        gpu.queue().write_buffer(input.buffer(), 4, &[0; 4]);
    });
    for usages in [
        BufferUsages::MAP_WRITE,
        BufferUsages::MAP_READ | BufferUsages::STORAGE,
    ] {
        fails(gpu, &["MAPPABLE_PRIMARY_BUFFERS"], |gpu| {
            drop(gpu.input(&[1u32]).usage(usages));
        });
    }
}

#[gputest(requires(MAPPABLE_PRIMARY_BUFFERS), category("smoke"))]
fn with_the_feature_a_mapped_buffer_can_be_bound(gpu: &Gpu) {
    let input = gpu
        .random::<u32>(50, 0..1000)
        .usage(BufferUsages::MAP_WRITE);
    let output = gpu.output::<u32>(50).usage(BufferUsages::MAP_READ);
    copy(gpu, &input, &output);
    output.assert_eq(input.host());
}
