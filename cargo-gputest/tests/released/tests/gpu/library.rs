//! Work that the test submits itself.

use gputest_runtime::prelude::*;

#[gputest(category("timed"))]
fn own_commands(gpu: &Gpu) {
    let x = gpu.random::<u32>(1000, 0..1000);
    let y = gpu.output::<u32>(1000);
    gpu.timed(Work::bytes(8000), || {
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(x.buffer(), 0, y.buffer(), 0, None);
        gpu.queue().submit([encoder.finish()]);
    });
    y.assert_eq(x.host());
}

#[gputest]
fn an_error_is_asked_for(gpu: &Gpu) {
    let x = gpu.input(&[1u32]);
    let scope = gpu.device().push_error_scope(wgpu::ErrorFilter::Validation);
    gpu.queue().write_buffer(x.buffer(), 4, &[0; 4]);
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    let popped = std::pin::pin!(scope.pop()).poll(&mut context);
    gpu.check(matches!(popped, std::task::Poll::Ready(Some(_))), "the scope has the error");
}
