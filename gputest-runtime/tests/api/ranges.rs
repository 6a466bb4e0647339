//! Ranges of a buffer, and indirect dispatches.

use std::ops::Range;

use gputest_runtime::prelude::*;

use crate::{COPY, copy, fails};

#[gputest(category("smoke"))]
fn a_range_is_all_that_a_variable_has(gpu: &Gpu) {
    let run = |gpu: &Gpu, second_half: Range<usize>| {
        let x = gpu.random::<u32>(200, 0..1000);
        let y = gpu.output::<u32>(100);
        let copy = gpu.kernel(COPY);
        let first = copy.clone().bind_range("x", &x, 128..);
        first.bind_range("y", &y, ..64).dispatch([8, 1, 1]);
        copy.bind(&x)
            .bind_range("y", &y, second_half)
            .dispatch([8, 1, 1]);
        y.assert_eq(x.host()[128..192].iter().chain(&x.host()[..36]));
    };
    run(gpu, 64..100);
    fails(gpu, &["[99]", "never written"], |gpu| run(gpu, 64..99));
    let misaligned = [
        "`y` starts at element 65, which is byte 260 and no multiple of 256",
        "min_storage_buffer_offset_alignment",
    ];
    fails(gpu, &misaligned, |gpu| run(gpu, 65..100));
    fails(gpu, &["has 100 elements"], |gpu| run(gpu, 64..101));
    fails(gpu, &["not empty"], |gpu| run(gpu, 64..64));
}

#[gputest(category("smoke"))]
fn only_the_last_range_may_end_within_a_word(gpu: &Gpu) {
    let run = |gpu: &Gpu, elements: Range<usize>| {
        let x = gpu.random::<u16>(133, 0..1000);
        let y = gpu.output::<u16>(4);
        let copy = gpu.kernel(COPY).bind_range("x", &x, elements);
        copy.bind(&y).dispatch([1; 3]);
        y.assert_eq(&x.host()[128..132]);
    };
    run(gpu, 128..133);
    fails(gpu, &["has 6 bytes", "multiple of 4"], |gpu| {
        run(gpu, 128..131)
    });
}

/// Each workgroup writes its number, and the size of the dispatch.
const NUMBER: &str = "
    @group(0) @binding(0) var<storage, read_write> y: array<u32>;
    @compute @workgroup_size(1)
    fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) count: vec3u) {
        y[id.x] = 10u * count.x + id.x;
    }";

#[gputest(category("smoke"))]
fn an_indirect_dispatch_takes_counts_that_a_kernel_wrote(gpu: &Gpu) {
    let run = |gpu: &Gpu, given: &[u32], index: usize| {
        let counts = gpu.scratch::<u32>(4);
        if !given.is_empty() {
            copy(gpu, &gpu.input(given), &counts);
        }
        let y = gpu.output::<u32>(3);
        gpu.kernel(NUMBER)
            .bind(&y)
            .dispatch_indirect(&counts, index);
        y.assert_eq([30, 31, 32]);
    };
    run(gpu, &[9, 3, 1, 1], 1);
    fails(gpu, &["wrong value:", "2x1x1 workgroups"], |gpu| {
        run(gpu, &[9, 2, 1, 1], 1)
    });
    fails(gpu, &["no workgroups"], |gpu| run(gpu, &[9, 3, 0, 1], 1));
    fails(gpu, &["[65536, 1, 1] workgroups, over the limit"], |gpu| {
        run(gpu, &[9, 65536, 1, 1], 1)
    });
    fails(gpu, &["have been written"], |gpu| run(gpu, &[], 1));
    for index in [2, usize::MAX] {
        fails(gpu, &["has 16 bytes"], |gpu| run(gpu, &[9, 3, 1, 1], index));
    }
    fails(gpu, &["element 1 at byte 2"], |gpu| {
        let kernel = gpu.kernel(NUMBER).bind(&gpu.scratch::<u32>(1));
        kernel.dispatch_indirect(&gpu.input(&[0u16; 8]), 1);
    });
}
