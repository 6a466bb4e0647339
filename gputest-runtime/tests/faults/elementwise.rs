//! Bugs in kernels that take each element on its own.

use gputest_runtime::prelude::*;

use crate::{Bug, Subject, covering, run, wide};

const WGSL: &str = include_str!("elementwise.wgsl");
const N: usize = 203;

/// Checks an entry point against `reference`, on random values that `prepare` has changed.
fn check_elementwise(
    gpu: &Gpu,
    wgsl: &str,
    entry_point: &str,
    prepare: fn(f32) -> f32,
    reference: fn(f64) -> f64,
    ulps: u32,
) {
    let values = gpu.rng().values(N, -4.0..4.0).into_iter().map(prepare);
    let x = gpu.input(&values.collect::<Vec<_>>());
    let y = run::<f32, f32>(gpu, wgsl, entry_point, &x, &[N], covering(N));
    y.assert_close(wide(&x).into_iter().map(reference), Tolerance::ulps(ulps));
}

fn leaky(gpu: &Gpu, wgsl: &str) {
    check_elementwise(
        gpu,
        wgsl,
        "leaky",
        |x| x,
        |x| if x > 0.0 { 3.0 * x } else { 0.25 * x },
        1,
    );
}

fn sigmoid(gpu: &Gpu, wgsl: &str) {
    // `exp` has 3 + 2|x| ULP, the sum 1 and the division 2.5; a ULP is up to twice another's share.
    check_elementwise(
        gpu,
        wgsl,
        "sigmoid_by_fours",
        |x| x,
        |x| 1.0 / (1.0 + (-x).exp()),
        27,
    );
}

fn signed_root(gpu: &Gpu, wgsl: &str) {
    let with_zeros = |x: f32| if x.abs() < 0.5 { 0.0 } else { x };
    check_elementwise(
        gpu,
        wgsl,
        "signed_root",
        with_zeros,
        |x| x.abs().sqrt().copysign(x),
        12,
    );
}

fn relu(gpu: &Gpu, wgsl: &str) {
    let with_nan = |x: f32| if x.abs() < 0.5 { f32::NAN } else { x };
    check_elementwise(
        gpu,
        wgsl,
        "relu_keeping_nan",
        with_nan,
        |x| if x < 0.0 { 0.0 } else { x },
        0,
    );
}

fn round(gpu: &Gpu, wgsl: &str) {
    check_elementwise(
        gpu,
        wgsl,
        "round_half_up",
        |x| (x * 16.0).round() / 4.0,
        |x| (x + 0.5).floor(),
        0,
    );
}

fn accumulate(gpu: &Gpu, wgsl: &str) {
    let x = gpu.random::<f32>(N, 0.0..360.0);
    let y = gpu.in_out(&gpu.rng().values::<f32>(N, 0.0..1.0));
    gpu.kernel(wgsl)
        .entry_point("accumulate_radians")
        .bind(&x)
        .bind(&y)
        .dispatch(covering(N));
    let degrees = wide(&x);
    let sums = (0..N).map(|i| y.host()[i].widen() + degrees[i].to_radians());
    y.assert_close(sums, Tolerance::ulps(4));
}

fn difference(gpu: &Gpu, wgsl: &str) {
    let x = gpu.random::<f32>(257, -1.0..1.0);
    let y = run::<f32, f32>(gpu, wgsl, "difference", &x, &[256], covering(256));
    y.assert_close(
        wide(&x).windows(2).map(|pair| pair[1] - pair[0]),
        Tolerance::ulps(1),
    );
}

pub fn bugs() -> Vec<Bug> {
    let leaky = Subject::new(WGSL, leaky);
    let sigmoid = Subject::new(WGSL, sigmoid);
    let root = Subject::new(WGSL, signed_root);
    let relu = Subject::new(WGSL, relu);
    let round = Subject::new(WGSL, round);
    let accumulate = Subject::new(WGSL, accumulate);
    let difference = Subject::new(WGSL, difference);
    vec![
        leaky
            .bug(
                "bound_off_by_one",
                "i >= arrayLength(&y)",
                "i >= arrayLength(&y) - 1u",
            )
            .says("only the last element"),
        leaky
            .bug(
                "whole_workgroups_only",
                "i >= arrayLength(&y)",
                "i >= arrayLength(&y) / 64u * 64u",
            )
            .says("past the last multiple of the workgroup size 64"),
        leaky
            .bug("smaller_workgroup", "(64)\nfn leaky", "(32)\nfn leaky")
            .says("128 invocations for 203 elements"),
        leaky
            .bug("local_id_read", "v = x[i]", "v = x[lane]")
            .says("every workgroup repeats"),
        leaky
            .bug("local_id_store", "i = id.x", "i = lane")
            .says("all but the first workgroup's"),
        leaky
            .bug("one_based_index", "v = x[i]", "v = x[i + 1u]")
            .says("shifted by 1"),
        leaky
            .bug("byte_index", "v = x[i]", "v = x[4u * i]")
            .says("every 4th expected value"),
        leaky
            .bug("store_to_input", "y[i] = select", "x[i] = select")
            .says("`x` was modified"),
        leaky
            .bug("wrong_slope", "0.25 * v", "0.01 * v")
            .says("where input `x` is negative"),
        leaky
            .bug("missing_scale", "3.0 * v", "v")
            .says("each equals input `x`"),
        sigmoid
            .bug("whole_vectors_only", "(n + 3u) / 4u", "n / 4u")
            .says("tail from element 200, past the last multiple of"),
        sigmoid
            .bug("three_of_four", "part < 4u", "part < 3u")
            .says("every 4th element, from 3"),
        sigmoid
            .bug("missing_minus", "exp(-x[at])", "exp(x[at])")
            .says("expected * -1"),
        sigmoid
            .bug("exp2_for_exp", "exp(-x[at])", "exp2(-x[at])")
            .says("the formula differs"),
        // By a mask, since NVIDIA's compiler removes a conversion to f16 and back.
        sigmoid
            .bug(
                "half_intermediate",
                "y[at] = 1.0 / (1.0 + exp(-x[at]))",
                "y[at] = bitcast<f32>(bitcast<u32>(1.0 / (1.0 + exp(-x[at]))) & 0xffffe000u)",
            )
            .says("precision of f16"),
        root.bug("root_of_negative", "sqrt(abs(value))", "sqrt(value)")
            .says("where input `x` is negative"),
        root.bug("zero_by_zero", "value == 0.0", "false")
            .says("where input `x` is zero"),
        root.bug("lost_sign", "value / sqrt(abs(value))", "sqrt(abs(value))")
            .says("the sign is flipped"),
        relu.bug("max_drops_nan", "x[id.x], is_nan", "0.0, is_nan")
            .says("NaN is expected"),
        round
            .bug("ties_to_even", "floor(x[id.x] + 0.5)", "round(x[id.x])")
            .says("halfway between integers"),
        round
            .bug(
                "cast_truncates",
                "floor(x[id.x] + 0.5)",
                "f32(i32(x[id.x] + 0.5))",
            )
            .says("casts and integer division truncate"),
        accumulate
            .bug("overwrites_sum", "y[id.x] +=", "y[id.x] =")
            .says("started with is missing"),
        accumulate
            .bug("rough_pi", "0.017453292", "(3.1416 / 180.0)")
            .says("off by a factor of 1.000002"),
        difference
            .bug("no_halo", "if lane == 0u { tile[64] = x[id.x + 64u]; }", "")
            .says("the last element of each workgroup"),
    ]
}
