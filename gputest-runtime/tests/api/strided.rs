//! Tensors at an offset or with strides, and the guards around them.

use gputest_runtime::prelude::*;

use crate::{copy, fails};

/// A kernel that runs `statement` in 64 invocations, each with its index `i`.
fn kernel(gpu: &Gpu, scalar: &str, statement: &str) -> Kernel {
    gpu.kernel(&format!(
        "@group(0) @binding(0) var<storage> x: array<{scalar}>;
         @group(0) @binding(1) var<storage, read_write> y: array<{scalar}>;
         @compute @workgroup_size(64) fn main(@builtin(local_invocation_index) i: u32) {{
             {statement}
         }}"
    ))
}

#[gputest(category("smoke"))]
fn a_store_past_the_end_of_a_tensor_is_caught(gpu: &Gpu) {
    let run = |gpu: &Gpu, statement: &str| {
        let x = gpu.random::<f32>(128, 1.0..2.0);
        let y = gpu.output::<f32>(37).strided(16, [1]);
        kernel(gpu, "f32", statement)
            .bind(&x)
            .bind(&y)
            .dispatch([1; 3]);
        y.assert_eq(&x.host()[..37]);
    };
    run(gpu, "if i < 37u { y[16u + i] = x[i]; }");
    let clobbered = [
        "wrong value: output `y` was written outside its elements: 27 of its guards changed",
        "index 53 of the buffer",
        "27 after its last (index 52)",
    ];
    fails(gpu, &clobbered, |gpu| run(gpu, "y[16u + i] = x[i];"));
    fails(gpu, &["16 before its first"], |gpu| {
        run(gpu, "if i < 37u { y[i] = x[i]; }")
    });
    fails(gpu, &["[36]", "never written"], |gpu| {
        run(gpu, "if i < 36u { y[16u + i] = x[i]; }")
    });
}

#[gputest(category("smoke"))]
fn a_slice_still_ignores_the_rest_of_its_buffer(gpu: &Gpu) {
    let x = gpu.random::<f32>(128, 1.0..2.0);
    let y = gpu.output::<f32>(128);
    let overrun = kernel(gpu, "f32", "y[16u + i] = x[i];");
    overrun.bind(&x).bind(&y).dispatch([1; 3]);
    y.slice(16..16 + 37).assert_eq(&x.host()[..37]);
}

#[gputest(category("smoke"))]
fn the_gaps_between_rows_are_guarded(gpu: &Gpu) {
    let run = |gpu: &Gpu, columns: u32| {
        let x = gpu.random::<u32>(15, 0..1000).shape([3, 5]);
        let x = x.strided(4, [1, 3]);
        let y = gpu.output::<u32>(15).shape([3, 5]).strided(0, [8, 1]);
        let statement = format!(
            "if i < 24u && i % 8u < {columns}u {{ y[i] = x[4u + i / 8u + 3u * (i % 8u)]; }}"
        );
        kernel(gpu, "u32", &statement)
            .bind(&x)
            .bind(&y)
            .dispatch([1; 3]);
        y.slice(5..10).assert_eq(&x.host()[5..10]);
        y.assert_eq(x.host());
    };
    run(gpu, 5);
    // What it copies too many is the input's guards, which must not pass for the output's.
    fails(gpu, &["6 in its gaps, and 3 after"], |gpu| run(gpu, 8));
}

#[gputest(fold = ["sum", "max", "min"], category("smoke"))]
fn a_kernel_that_reads_a_guard_gets_a_wrong_value(gpu: &Gpu, fold: &str) {
    fn run<T: Number>(gpu: &Gpu, fold: &str, terms: u32) {
        let x = gpu.random::<T>(9, 10..90).strided(3, [1]);
        let y = gpu.output::<T>(1);
        let values = x.host().iter().map(|value| value.widen());
        let (step, expected) = match fold {
            "sum" => ("total + next", values.sum()),
            "max" => ("max(total, next)", values.fold(0.0, f64::max)),
            _ => ("min(total, next)", values.fold(100.0, f64::min)),
        };
        let statement = format!(
            "if i > 0u {{ return; }}
             var total = x[3];
             for (var k = 1u; k < {terms}u; k++) {{ let next = x[3u + k]; total = {step}; }}
             y[0] = total;"
        );
        kernel(gpu, T::TYPE_NAME, &statement)
            .bind(&x)
            .bind(&y)
            .dispatch([1; 3]);
        y.assert_close([expected], Tolerance::absolute(0.001));
    }
    let parts = ["wrong value:", "`x` lies at offset 3", "guards that hold"];
    run::<f32>(gpu, fold, 9);
    run::<u32>(gpu, fold, 9);
    fails(gpu, &parts, |gpu| run::<f32>(gpu, fold, 10));
    fails(gpu, &parts, |gpu| run::<u32>(gpu, fold, 10));
}

#[gputest(update = ["double", "relu", "increment"], category("smoke"))]
fn work_in_place_must_leave_the_guards_alone(gpu: &Gpu, update: &str) {
    let (formula, reference): (&str, fn(f32) -> f32) = match update {
        "double" => ("2.0 * y[i]", |value| 2.0 * value),
        "relu" => ("max(y[i], 0.0)", |value| value.max(0.0)),
        _ => ("y[i] + 1.0", |value| value + 1.0),
    };
    let run = |gpu: &Gpu, condition: &str| {
        let values: Vec<f32> = (-10..10).map(|value| value as f32).collect();
        let y = gpu.in_out(&values).strided(0, [2]);
        let statement = format!("if {condition} {{ y[i] = {formula}; }}");
        kernel(gpu, "f32", &statement)
            .bind_at(0, 1, &y)
            .dispatch([1; 3]);
        y.assert_eq(values.into_iter().map(reference));
    };
    run(gpu, "i < 40u && i % 2u == 0u");
    fails(gpu, &["in-out buffer `y`", "19 in its gaps"], |gpu| {
        run(gpu, "i < 39u")
    });
}

#[gputest(category("smoke"))]
fn guards_are_verified_where_no_check_follows(gpu: &Gpu) {
    fn store<R>(gpu: &Gpu, buffer: &gputest_runtime::Buffer<u32, R>, index: u32) {
        let statement = format!("if i == 0u {{ y[{index}] = 7u; }}");
        kernel(gpu, "u32", &statement)
            .bind_at(0, 1, buffer)
            .dispatch([1; 3]);
    }
    let after_the_check = |gpu: &Gpu, index: u32| {
        let y = gpu.output::<u32>(1).strided(2, [1]);
        store(gpu, &y, 2);
        y.assert_eq([7]);
        store(gpu, &y, index);
    };
    let in_dropped_scratch = |gpu: &Gpu, index: u32| {
        store(gpu, &gpu.scratch::<u32>(1).strided(2, [1]), index);
        after_the_check(gpu, 2);
    };
    let in_an_input = |gpu: &Gpu, index: u32| {
        store(gpu, &gpu.input(&[7u32]).strided(2, [1]), index);
        after_the_check(gpu, 2);
    };
    let only_index_2_passes = |body: &dyn Fn(&Gpu, u32)| {
        body(gpu, 2);
        fails(gpu, &["1 of its guards changed"], |gpu| body(gpu, 3));
    };
    only_index_2_passes(&after_the_check);
    only_index_2_passes(&in_dropped_scratch);
    only_index_2_passes(&in_an_input);
}

#[gputest(category("smoke"))]
fn a_library_gets_the_buffer_with_its_guards(gpu: &Gpu) {
    let run = |gpu: &Gpu, written: &[[u16; 2]]| {
        let y = gpu.output::<[u16; 2]>(2).strided(3, [1]);
        gpu.queue()
            .write_buffer(y.buffer(), 12, bytemuck::cast_slice(written));
        y.assert_eq([[1, 2], [3, 4]]);
    };
    run(gpu, &[[1, 2], [3, 4]]);
    fails(gpu, &["index 5 of the buffer", "is [5, 6]"], |gpu| {
        run(gpu, &[[1, 2], [3, 4], [5, 6]])
    });
}

#[gputest(usage_is_first = [false, true], category("smoke"))]
fn usages_and_strides_go_together(gpu: &Gpu, usage_is_first: bool) {
    let usage = wgpu::BufferUsages::VERTEX;
    let run = |gpu: &Gpu, written: &[u32]| {
        let y = gpu.output::<u32>(2);
        let y = if usage_is_first {
            y.usage(usage).strided(1, [1])
        } else {
            y.strided(1, [1]).usage(usage)
        };
        assert!(y.buffer().usage().contains(usage));
        gpu.queue()
            .write_buffer(y.buffer(), 4, bytemuck::cast_slice(written));
        y.assert_eq([1, 2]);
    };
    run(gpu, &[1, 2]);
    fails(gpu, &["1 of its guards changed"], |gpu| {
        run(gpu, &[1, 2, 3])
    });
}

#[gputest(category("smoke"))]
fn strides_that_make_no_sense_are_refused(gpu: &Gpu) {
    let make = |gpu: &Gpu, offset: usize, strides: &[usize]| {
        gpu.scratch::<u8>(6).shape([2, 3]).strided(offset, strides)
    };
    drop(make(gpu, 1, &[3, 1]));
    drop(gpu.scratch::<u8>(0).shape([0, 3]).strided(1, [3, 1]));
    fails(gpu, &["[2, 3]", "one stride for each axis"], |gpu| {
        drop(make(gpu, 0, &[1]))
    });
    fails(gpu, &["two elements in one place"], |gpu| {
        drop(make(gpu, 0, &[2, 1]))
    });
    fails(gpu, &["max_buffer_size"], |gpu| {
        drop(make(gpu, usize::MAX, &[usize::MAX; 2]))
    });
    fails(gpu, &["has strides already"], |gpu| {
        drop(make(gpu, 0, &[3, 1]).strided(0, [3, 1]))
    });
    fails(gpu, &["is in use already"], |gpu| {
        let written = gpu.scratch::<u32>(1);
        copy(gpu, &gpu.input(&[1u32]), &written);
        drop(written.strided(1, [1]));
    });
}
