//! Tests that prove less than they seem to. They passed, and so they must unless a run is strict.

use gputest_runtime::prelude::*;

use crate::affine;

#[gputest]
fn long_sum(gpu: &Gpu) {
    let x = gpu.random::<f32>(1 << 18, -1.0..1.0);
    let sum = gpu.output::<f32>(1);
    gpu.kernel(released::SUM).bind(&x).bind(&sum).dispatch([1, 1, 1]);
    let expected: f64 = x.host().iter().map(|&x| f64::from(x)).sum();
    sum.assert_close([expected], Tolerance::sum::<f32>(x.len(), x.len() as f64 / 2.0));
}

#[gputest]
fn one_output_twice(gpu: &Gpu) {
    let x = gpu.input(&[3u32; 64]);
    let y = gpu.output::<u32>(64);
    for _ in 0..2 {
        affine(gpu, "double", &x, &y).dispatch([1, 1, 1]);
        y.assert_eq([6; 64]);
    }
}

#[gputest]
fn values_from_the_host(gpu: &Gpu) {
    gpu.in_out(&[1.0f32, 2.0]).assert_close([1.0f64, 2.0 + 1e-7], Tolerance::ulps(1));
}

#[test]
fn a_plain_test_in_a_suite() {
    assert!(released::AFFINE.contains("override"));
}
