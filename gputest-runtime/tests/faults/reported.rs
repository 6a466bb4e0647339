//! Faults from public bug reports, each for its whole kind.

use gputest_runtime::prelude::*;

use crate::{catches, covering, run, wide};

/// The kernels for data of type `T`, with accumulators of type `Sum`.
fn source<T: Number, Sum: Number>() -> String {
    T::alias("T", &Sum::alias("Sum", include_str!("reported.wgsl")))
}

/// clEsperanto/CLIc 204: a kernel stores only what is not zero, and so passes on a fresh buffer.
#[gputest(
    T = [f32, u32, i32, f16, f64, u64],
    n = [3, 1000],
    requires(T::FEATURES),
    category("smoke", if n == 3),
)]
fn conditional_store<T: Number>(gpu: &Gpu, n: usize) {
    let values: Vec<_> = (0..n)
        .map(|i| T::nearest((i % 2 * (i + 2)) as f64))
        .collect();
    let check = |gpu: &Gpu, wgsl: &str| {
        run::<T, T>(gpu, wgsl, "copy", &gpu.input(&values), &[n], covering(n)).assert_eq(&values);
    };
    let right = source::<T, f32>();
    check(gpu, &right);
    let count = format!("{} of {n} elements", n.div_ceil(2));
    let parts = [
        &count,
        "first:    [0]",
        "never written",
        "exactly the elements that should be 0",
    ];
    let faulty = right.replace("y[i] = x[i];", "if x[i] != T(0) { y[i] = x[i]; }");
    catches(gpu, &parts, |gpu| check(gpu, &faulty));
}

fn dot_product<T: Number>(gpu: &Gpu, wgsl: &str, x: &[T], w: &[T], tolerance: Tolerance) {
    let x = gpu.input(x);
    let y = gpu.output::<T>(1);
    let w = gpu.input(w);
    gpu.kernel(wgsl)
        .entry_point("dot_product")
        .bind(&x)
        .bind(&y)
        .bind(&w)
        .dispatch([1; 3]);
    let products = std::iter::zip(wide(&x), wide(&w)).map(|(x, w)| x * w);
    y.assert_close([products.sum::<f64>()], tolerance);
}

/// NVIDIA/cutlass 3536: a dot product loops over whole tiles only.
#[gputest(
    T = [f32, f16],
    k = [258, 1024, 1152, 2046],
    data = ["ones", "random"],
    requires(T::FEATURES),
    category("smoke", if k == 1152),
)]
fn whole_tiles_only<T: Number>(gpu: &Gpu, k: usize, data: &str) {
    let draw = || match data {
        "ones" => vec![T::nearest(1.0); k],
        _ => gpu.rng().values::<T>(k, 1.0..1.25),
    };
    let x = draw();
    let w = draw();
    let magnitude = x.iter().zip(&w).map(|(x, w)| x.widen() * w.widen()).sum();
    let bound = Tolerance::sum::<f32>(k, magnitude);
    let right = source::<T, f32>();
    let faulty = right.replace("(k + 255u) / 256u", "k / 256u");
    dot_product(gpu, &right, &x, &w, bound);
    if k.is_multiple_of(256) {
        return dot_product(gpu, &faulty, &x, &w, bound);
    }
    let kept = k / 256 * 256;
    let cause = format!("the sum of only the first {kept} of {k} terms");
    let values = [format!("expected {k}.0"), format!("found {kept}.0")];
    // One result in f16 is too coarse to tell which of some random terms made it.
    let parts: &[&str] = match (data, T::TYPE_NAME) {
        ("ones", _) => &[&cause, &values[0], &values[1]],
        (_, "f32") => &[&cause],
        _ => &[],
    };
    for tolerance in [bound, Tolerance::ulps(1)] {
        catches(gpu, parts, |gpu| {
            dot_product(gpu, &faulty, &x, &w, tolerance)
        });
    }
}

/// tracel-ai/burn 520: `tanh` from exponentials is inf / inf for large arguments.
#[gputest(T = [f32, f16], data = ["reported", "sweep"], requires(T::FEATURES), category("smoke"))]
fn tanh_overflows<T: Number>(gpu: &Gpu, data: &str) {
    let values = match data {
        "reported" => vec![43.0, 44.0, 45.0, 100.0, -100.0],
        _ => (0..200)
            .map(|i| f64::from(i * 37 % 200 - 100))
            .filter(|&x| x != 44.0)
            .collect(),
    };
    let check = |gpu: &Gpu, wgsl: &str, tolerance| {
        let x = gpu.input(&values.iter().map(|&x| T::nearest(x)).collect::<Vec<_>>());
        let y = run::<T, T>(
            gpu,
            wgsl,
            "tanh_from_exp",
            &x,
            &[x.len()],
            covering(x.len()),
        );
        y.assert_close(values.iter().map(|x| x.tanh()), tolerance);
    };
    // What WGSL allows `tanh` itself, and the store.
    let bound = Tolerance::absolute(1e-5) + Tolerance::ulps(1);
    let right = source::<T, f32>();
    check(gpu, &right, bound);
    let faulty = right.replace("clamp(v, -15.0, 15.0)", "v");
    // At 44 the divisor is past 2^126, where WGSL promises nothing: NVIDIA gives 0.
    let nan = if data == "sweep" {
        "all NaN"
    } else {
        "found NaN"
    };
    let range = if data == "sweep" {
        "exactly where input `x` is 45 or more"
    } else {
        "is 45.0"
    };
    for tolerance in [bound, Tolerance::relative(0.99), Tolerance::absolute(0.99)] {
        catches(gpu, &[nan, "`exp` overflows", range], |gpu| {
            check(gpu, &faulty, tolerance)
        });
    }
}

/// microsoft/onnxruntime 29599: an f16 accumulator overflows on the way to a small result. It also
/// stops growing, and loses digits.
#[gputest(
    T = [f16, f32],
    fault = ["overflow", "stall", "digits"],
    requires(SHADER_F16),
    category("smoke"),
)]
fn f16_accumulator<T: Number>(gpu: &Gpu, fault: &str) {
    let cycle: &[f64] = match fault {
        "overflow" => &[2250.0, 2250.0, -2250.0, -2250.0],
        "stall" => &[1.0],
        _ => &[0.75, 1.0 / 64.0],
    };
    let x = if fault == "overflow" { 16.0 } else { 1.0 };
    let cause = if fault == "overflow" {
        "72000, past f16's 65504"
    } else {
        "adding its 4096 terms in f16"
    };
    let w: Vec<_> = (0..4096)
        .map(|i| T::nearest(cycle[i % cycle.len()]))
        .collect();
    let check = |gpu: &Gpu, wgsl: &str| {
        dot_product(gpu, wgsl, &[T::nearest(x); 4096], &w, Tolerance::exact());
    };
    check(gpu, &source::<T, f32>());
    catches(gpu, &[cause], |gpu| check(gpu, &source::<T, f16>()));
}

/// sonos/tract 2820: one element more needs one workgroup more than a dimension holds.
#[gputest(category("smoke"))]
fn too_many_workgroups(gpu: &Gpu) {
    const FULL: usize = 65_535 * 64;
    let wgsl = source::<u32, u32>();
    let copy = |gpu: &Gpu, n: usize, workgroups| {
        let x = gpu.random::<u32>(n, 0.0..1e9);
        run::<u32, u32>(gpu, &wgsl, "copy", &x, &[n], workgroups).assert_eq(x.host());
    };
    copy(gpu, FULL, covering(FULL));
    copy(gpu, FULL + 1, [32_768, 2, 1]);
    for (n, workgroups) in [
        (FULL + 1, covering(FULL + 1)),
        (1, [1, 65_536, 1]),
        (1, [1, 1, u32::MAX]),
    ] {
        let report = gpu.must_fail(|gpu| copy(gpu, n, workgroups));
        assert!(
            report.starts_with("validation:") && report.contains("limit of 65535"),
            "{report}"
        );
    }
    // Clamping the count silences the error, and drops the rest.
    let parts = ["never written", "4194240 invocations for 4194241 elements"];
    catches(gpu, &parts, |gpu| copy(gpu, FULL + 1, covering(FULL)));
}
