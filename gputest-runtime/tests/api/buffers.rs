//! Element types, lengths and random data.

use std::cell::RefCell;

use gputest_runtime::prelude::*;

use crate::{copy, fails};

/// Doubles `x`. Gives the results, and the length that `arrayLength` gave the kernel.
fn double<T: Number>(gpu: &Gpu, x: &Input<T>) -> (Output<T>, Output<u32>) {
    let source = T::alias("T", include_str!("double.wgsl"));
    let y = gpu.output::<T>(x.len());
    let length = gpu.output::<u32>(1);
    // One workgroup runs even for an empty input, to write the length.
    let workgroups = x.len().div_ceil(64).max(1) as u32;
    gpu.kernel(&source)
        .bind(x)
        .bind(&y)
        .bind(&length)
        .dispatch([workgroups, 1, 1]);
    (y, length)
}

#[gputest(
    T = [f16, f32, f64, i16, i32, i64, u16, u32, u64],
    n = [0, 1, 65, 130],
    requires(T::FEATURES),
    category("smoke", if n == 65),
)]
fn arithmetic<T: Number>(gpu: &Gpu, n: usize) {
    let x = gpu.random::<T>(n, 1.0..100.0);
    let (y, length) = double(gpu, &x);
    y.assert_eq(x.host().iter().map(|value| 2.0 * value.widen()));
    // A binding is never empty, and is a whole number of words.
    let padded = (n.max(1) * size_of::<T>()).next_multiple_of(4) / size_of::<T>();
    length.assert_eq([padded as u32]);
}

#[gputest(T = [f16, bf16, f32, f64, i8, i16, i32, i64, u8, u16, u32, u64], n = [1, 7, 4097], category("smoke", if n == 7))]
fn last_element_is_judged<T: Number>(gpu: &Gpu, n: usize) {
    let run = |gpu: &Gpu, last_error: f64| {
        let x = gpu.random::<T>(n, 1.0..50.0);
        let y = gpu.output::<T>(n);
        copy(gpu, &x, &y);
        gpu.check(y.read() == x.host(), "a read gives what was copied");
        y.assert_eq(x.host());
        let mut expected: Vec<_> = x.host().iter().map(|value| value.widen()).collect();
        expected[n - 1] += last_error;
        y.assert_eq(expected);
    };
    run(gpu, 0.0);
    let count = format!("1 of {n} elements");
    let place = format!("first:    [{}]", n - 1);
    fails(gpu, &[T::TYPE_NAME, &count, &place], |gpu| run(gpu, 1.0));
}

#[gputest(category("smoke"))]
fn wide_integers_are_exact(gpu: &Gpu) {
    crate::tests_the_comparison_alone(gpu);
    // These two values are the same as `f64`, so a comparison through floats would pass both.
    let run = |gpu: &Gpu, expected: u64| gpu.in_out(&[u64::MAX - 1]).assert_eq([expected]);
    run(gpu, u64::MAX - 1);
    fails(gpu, &["found 18446744073709551614", "off by 1;"], |gpu| {
        run(gpu, u64::MAX)
    });
}

#[gputest(category("smoke"))]
fn vectors_have_components(gpu: &Gpu) {
    let run = |gpu: &Gpu, third_error: f64| {
        let x = gpu.random::<[f32; 3]>(40, 1.0..2.0);
        let y = gpu.output::<[f32; 3]>(40).shape([5, 8]).label("points");
        copy(gpu, &x, &y);
        let expected = x.host().iter().map(|&[first, second, third]| {
            [first.into(), second.into(), f64::from(third) + third_error]
        });
        y.assert_close(expected, Tolerance::ulps(1));
    };
    run(gpu, 0.0);
    let parts = [
        "`points` (f32[5, 8, 3])",
        "[0, 0, 2]",
        "only component 2 of an element",
    ];
    fails(gpu, &parts, |gpu| run(gpu, 0.5));
}

#[gputest(category("smoke"))]
fn shapes_must_fit(gpu: &Gpu) {
    crate::tests_the_comparison_alone(gpu);
    gpu.in_out(&[1; 6]).shape([2, 3]).assert_eq([1; 6]);
    // The product of the second overflows.
    for shape in [[2, 2], [usize::MAX, 2]] {
        fails(gpu, &["test:", "do not make the shape"], |gpu| {
            drop(gpu.input(&[1; 6]).shape(shape))
        });
    }
}

#[gputest(category("smoke"))]
fn random_data_repeats(gpu: &Gpu) {
    let first = gpu.random::<f32>(100, -1.0..1.0);
    let second = gpu.random::<f32>(100, -1.0..1.0);
    gpu.check(first.host() != second.host(), "two inputs differ");
    // The body of a `must_fail` draws its data as the case did from its start.
    let again = RefCell::new(Vec::new());
    fails(gpu, &["checked nothing"], |gpu| {
        again.replace(gpu.random::<f32>(100, -1.0..1.0).host().to_vec());
    });
    gpu.check(
        first.host() == again.take(),
        "a run from the start draws the same data",
    );
    fails(gpu, &["test:", "exceeds the type"], |gpu| {
        drop(gpu.random::<u8>(1, 0.0..257.0))
    });
}

/// Each transfer takes several chunks of staging, none of which ends where an element does.
#[gputest(category("smoke"))]
fn large_buffers(gpu: &Gpu) {
    const LEN: usize = 1_500_001;
    let run = |gpu: &Gpu, copied: usize, changed: Option<usize>| {
        let x = gpu.random::<[f16; 3]>(LEN, 1.0..2.0);
        let y = gpu.output::<[f16; 3]>(LEN);
        if copied == LEN {
            copy(gpu, &x, &y);
        } else {
            copy(gpu, &gpu.input(&x.host()[..copied]), &y);
        }
        let mut expected = x.host().to_vec();
        if let Some(index) = changed {
            expected[index] = [f16::ZERO; 3];
        }
        y.assert_eq(expected);
        gpu.check(y.read() == x.host(), "a read gives what was copied");
    };
    run(gpu, LEN, None);
    fails(gpu, &["3 of 4500003", "[1398101, 0]"], |gpu| {
        run(gpu, LEN, Some(1_398_101))
    });
    fails(gpu, &["never written", "from element 1500000"], |gpu| {
        run(gpu, LEN - 1, None)
    });
}
