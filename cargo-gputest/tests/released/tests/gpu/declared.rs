//! Each way to declare a case, and each kind of buffer and check.

use gputest_kernels::math::{Function, Inputs, Interval};
use gputest_runtime::prelude::*;

use crate::affine;

#[gputest(name("DOUBLE"), T = [f32, f16, u32], n = [1, 65], default(offset = 0))]
#[gputest(name("DOUBLE"), T = [f32], n = [64], offset = [3], default(offset = 0), category("smoke"))]
fn double<T: Number>(gpu: &Gpu, n: usize, offset: u32) {
    if !gpu.has(T::FEATURES) {
        return gpu.check(T::TYPE_NAME == "f16", "only f16 needs a feature");
    }
    let x = gpu.random::<T>(n, 1..100);
    let y = gpu.output::<T>(n).label("doubled");
    affine(gpu, "double", &x, &y).constant("OFFSET", offset).dispatch([n.div_ceil(64), 1, 1]);
    let expected = x.host().iter().map(|x| 2.0 * x.widen() + f64::from(offset));
    y.assert_close(expected, Tolerance::ulps(1).flushing());
}

#[derive(Clone, Param)]
enum Sign {
    Positive,
    #[param(name = "any")]
    Either,
}

#[derive(Clone, Params)]
struct Shape {
    rows: usize,
    #[param(name = "K")]
    length: usize,
    #[param(default = Sign::Positive)]
    sign: Sign,
}

fn shapes() -> Vec<Case<Shape>> {
    let small = Shape { rows: 3, length: 70, sign: Sign::Positive };
    vec![Shape { rows: 20, length: 256, sign: Sign::Either }.into(), small.category("smoke")]
}

fn needs(shape: &Shape) -> Requirements {
    assert!(shape.length > 0, "a row cannot be empty");
    Requirements::new().optional(wgpu::Features::SUBGROUP).memory(1 << 20)
}

#[gputest(cases(shapes()), requires_with(needs))]
fn row_sum(gpu: &Gpu, shape: &Shape) {
    let least = match shape.sign {
        Sign::Positive => 0.0,
        Sign::Either => -1.0,
    };
    let x = gpu.random::<f32>(shape.rows * shape.length, least..1.0);
    let x = x.shape([shape.rows, shape.length]);
    let sums = gpu.output::<f32>(shape.rows);
    gpu.kernel(released::SUM).bind(&x).bind(&sums).dispatch([shape.rows, 1, 1]);
    let rows: Vec<_> = x.host().chunks(shape.length).collect();
    let expected = rows.iter().map(|row| row.iter().map(|&x| f64::from(x)).sum::<f64>());
    sums.assert_close_each(expected, |row| {
        Tolerance::sum::<f32>(shape.length, rows[row].iter().map(|&x| f64::from(x.abs())).sum())
    });
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Body {
    position: [f32; 2],
    speed: f32,
    steps: u32,
}

#[gputest(limits(max_buffer_size = 1 << 29), exclusive)]
fn bodies(gpu: &Gpu) {
    let mut rng = gpu.rng();
    let mut body = || Body { position: rng.value(1.0..2.0), speed: rng.value(1.0..2.0), steps: 7 };
    let before: Vec<_> = (0..20).map(|_| body()).collect();
    let bodies = gpu.in_out(&before);
    let kernel = gpu.kernel(released::BODIES).bind_at(0, 0, &bodies).uniform_at(1, 3, &0.5f32);
    kernel.dispatch([20, 1, 1]);
    let moved = before.iter().map(|body| {
        let [x, y] = body.position;
        Body { position: [x + body.speed * 0.5, y], steps: 8, ..*body }
    });
    bodies.assert_close(moved, Tolerance::absolute(1e-7) + Tolerance::relative(1e-6));
}

#[gputest]
fn passes(gpu: &Gpu) -> Result<(), std::num::TryFromIntError> {
    let first = gpu.scratch_from(&gpu.rng().values::<u32>(40, 1..100));
    let second = gpu.scratch::<u32>(40);
    let roomy = gpu.output::<u32>(64);
    affine(gpu, "double", &first, &second).dispatch([u32::try_from(1usize)?, 1, 1]);
    affine(gpu, "double", &second, &roomy).dispatch([1, 1, 1]);
    roomy.slice(..30).assert_eq(first.host()[..30].iter().map(|x| 4 * x));
    let rest = roomy.slice(30..40).read();
    gpu.check(rest.iter().all(|x| x % 4 == 0), format_args!("{rest:?} are not multiples of 4"));
    gpu.note("two passes");
    Ok(())
}

#[gputest]
fn shift(gpu: &Gpu) {
    gpu.allow(Hazard::OutOfBoundsLoad);
    let x = gpu.random::<f32>(40, 1.0..2.0);
    let y = gpu.output::<f32>(40);
    affine(gpu, "shift", &x, &y).dispatch([1, 1, 1]);
    y.assert_eq(x.host()[1..].iter().chain(&[0.0]));
}

fn double_in(gpu: &Gpu, workgroups: u32) {
    let x = gpu.random::<f32>(100, 1.0..2.0);
    let y = gpu.output::<f32>(100);
    affine(gpu, "double", &x, &y).dispatch([workgroups, 1, 1]);
    y.assert_eq(x.host().iter().map(|x| 2.0 * x));
}

#[gputest]
fn a_planted_fault_is_caught(gpu: &Gpu) {
    double_in(gpu, 2);
    let report = gpu.must_fail(|gpu| double_in(gpu, 1));
    assert!(report.starts_with("wrong value:"), "{report}");
}

/// gputest.toml expects one of these to fail, and skips another.
#[gputest(workgroups = 0..3)]
fn known(gpu: &Gpu, workgroups: u32) {
    double_in(gpu, workgroups);
}

#[gputest(requires(EXPERIMENTAL_COOPERATIVE_MATRIX))]
fn needs_a_feature(gpu: &Gpu) {
    gpu.check(!gpu.cooperative_matrices().is_empty(), "it has a shape");
}

#[gputest(category("timed"))]
fn accumulate(gpu: &Gpu) {
    let x = gpu.random::<u32>(4096, 1..100);
    let y = gpu.in_out(&gpu.rng().values::<u32>(4096, 1..100));
    let kernel = affine(gpu, "accumulate", &x, &y);
    gpu.timed(Work::flops(4096).and_bytes(12 * 4096), || kernel.dispatch([64, 1, 1]));
    y.assert_eq(x.host().iter().zip(y.host()).map(|(x, y)| x + y));
}

#[gputest]
fn cube(gpu: &Gpu) {
    let wgsl = "fn cube(x: f32) -> f32 { return x * x * x; }";
    let cube = Function::<f32, 1>::new(wgsl, "cube", |[x]| x * x * x);
    cube.inherits(|[x]: [Interval; 1]| x * x * x).check(gpu, Inputs::Special);
}
