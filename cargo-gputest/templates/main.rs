//! GPU tests. Run them with `cargo gputest`.

use gputest_runtime::prelude::*;

// One case for each size: `relu(n=1)`, `relu(n=63)` and so on. Sizes on both sides of the
// workgroup's 64 find most indexing bugs.
#[gputest(n = [1, 63, 64, 65, 4097], category("smoke"))]
fn relu(gpu: &Gpu, n: usize) {
    let x = gpu.random::<f32>(n, -4.0..4.0);
    let y = gpu.output::<f32>(n);
    gpu.kernel(include_str!("relu.wgsl"))
        .bind(&x)
        .bind(&y)
        .dispatch([n.div_ceil(64), 1, 1]);
    y.assert_eq(x.host().iter().map(|v| v.max(0.0)));
}

gputest_runtime::main!();
