//! A library's own pipelines, under the same checks.

use gputest_runtime::prelude::*;

use crate::{COPY, fails};

/// Encodes a copy with wgpu alone, as a library that knows nothing of the tests would.
fn encode_copy(device: &wgpu::Device, buffers: [&wgpu::Buffer; 2]) -> wgpu::CommandBuffer {
    let source = wgpu::ShaderSource::Wgsl(COPY.into());
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: None,
            source,
        }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let entries = [0, 1].map(|binding| wgpu::BindGroupEntry {
        binding,
        resource: buffers[binding as usize].as_entire_binding(),
    });
    let layout = &pipeline.get_bind_group_layout(0);
    let descriptor = wgpu::BindGroupDescriptor {
        label: None,
        layout,
        entries: &entries,
    };
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &device.create_bind_group(&descriptor), &[]);
    pass.dispatch_workgroups(1, 1, 1);
    drop(pass);
    encoder.finish()
}

#[gputest(category("smoke"))]
fn own_pipelines(gpu: &Gpu) {
    let run = |gpu: &Gpu, submit: &dyn Fn(&Gpu, [&wgpu::Buffer; 2])| {
        let x = gpu.random::<f32>(100, 1.0..2.0);
        let y = gpu.output::<f32>(100);
        submit(gpu, [x.buffer(), y.buffer()]);
        y.assert_eq(x.host());
    };
    let copy = |gpu: &Gpu, buffers: [&wgpu::Buffer; 2]| {
        gpu.queue().submit([encode_copy(gpu.device(), buffers)]);
    };
    run(gpu, &copy);
    fails(gpu, &["never written", "were submitted"], |gpu| {
        run(gpu, &|gpu, buffers| {
            let _never_submitted = encode_copy(gpu.device(), buffers);
        });
    });
    fails(gpu, &["was modified: 1 of 100"], |gpu| {
        run(gpu, &|gpu, [x, y]| {
            copy(gpu, [x, y]);
            gpu.queue().write_buffer(x, 8, &[0; 4]);
        });
    });
    fails(gpu, &["validation:"], |gpu| {
        run(gpu, &|gpu, [x, _]| copy(gpu, [x, x]))
    });
}

#[gputest(category("smoke"))]
fn raw_buffers_are_read_afresh(gpu: &Gpu) {
    let y = gpu.in_out(&[1u32]);
    let raw = y.buffer().clone();
    y.assert_eq([1]);
    gpu.queue().write_buffer(&raw, 0, &2u32.to_le_bytes());
    y.assert_eq([2]);
}

#[gputest(category("smoke"))]
fn validation_errors_cannot_be_missed(gpu: &Gpu) {
    let write = |gpu: &Gpu, offset| {
        gpu.check(true, "the error comes after the last check");
        gpu.queue()
            .write_buffer(gpu.scratch::<u32>(1).buffer(), offset, &[0; 4]);
    };
    // The buffer has four bytes, so a write at the offset 4 is past its end.
    write(gpu, 0);
    fails(gpu, &["validation:", "write_buffer"], |gpu| write(gpu, 4));
    // A library that expects an error may ask for it.
    let scope = gpu.device().push_error_scope(wgpu::ErrorFilter::Validation);
    write(gpu, 4);
    gpu.check(
        pollster::block_on(scope.pop()).is_some(),
        "the scope has the error",
    );
}
