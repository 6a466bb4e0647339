//! Run with `cargo gputest -p example-kernels`.

use example_kernels::{BoxSum, HISTOGRAM_WGSL, MatVec, TRANSPOSE_WGSL, TooLarge};
use gputest_runtime::prelude::*;

// There is a case for each combination of parameters. Each size lies at or beside an edge of the kernel's tile.
#[gputest(
    T = [f32, f16, u32],
    rows = [1, 16, 17],
    columns = [15, 16, 100],
    requires(T::FEATURES),
    category("smoke", if rows == 17),
)]
fn transpose<T: Number>(gpu: &Gpu, rows: usize, columns: usize) {
    let x = gpu.random::<T>(rows * columns, 0.0..1000.0);
    // With a shape, a failure has coordinates and a map.
    let y = gpu.output::<T>(rows * columns).shape([columns, rows]);
    let source = T::alias("T", TRANSPOSE_WGSL);
    let kernel = gpu
        .kernel(&source)
        .bind(&x)
        .bind(&y)
        .uniform(&[rows as u32, columns as u32]);
    kernel.dispatch([columns.div_ceil(16) as u32, rows.div_ceil(16) as u32, 1]);

    let mut expected = Vec::new();
    for column in 0..columns {
        for row in 0..rows {
            expected.push(x.host()[row * columns + column]);
        }
    }
    y.assert_eq(expected);
}

// This kernel adds to what its buffer holds. With one distinct value, every invocation contends for one counter.
#[gputest(n = [1, 257, 100_000], distinct = [1, 256], category("smoke", if n == 257))]
fn histogram(gpu: &Gpu, n: usize, distinct: u32) {
    let x = gpu.random::<u32>(n, 0.0..f64::from(distinct));
    // Counters that do not start at 0 show a kernel that overwrites them.
    let counts = gpu.in_out(&[7u32; 256]);
    gpu.kernel(HISTOGRAM_WGSL)
        .bind(&x)
        .bind(&counts)
        .dispatch([8, 1, 1]);

    let mut expected = counts.host().to_vec();
    for &value in x.host() {
        expected[value as usize] += 1;
    }
    counts.assert_eq(expected);
}

/// The size of a matrix of `m` rows and `k` columns.
#[derive(Clone, Params)]
struct Shape {
    m: usize,
    k: usize,
}

fn shapes() -> [Case<Shape>; 4] {
    [
        Shape { m: 1, k: 1 }.into(),
        Shape { m: 5, k: 65 }.category("smoke"),
        Shape { m: 33, k: 1152 }.category("extended"),
        Shape { m: 4096, k: 4096 }.category("perf"),
    ]
}

// This shows a library's own pipeline, a derived tolerance, and work that `cargo gputest perf` can time.
#[gputest(cases(shapes()))]
fn mat_vec(gpu: &Gpu, shape: Shape) {
    let Shape { m, k } = shape;
    let mat_vec = gpu.cached(|| MatVec::new(gpu.device()));
    let multiply = |a: &[f32], x: &[f32]| {
        let inputs = [gpu.input(a), gpu.input(x)];
        let y = gpu.output::<f32>(m);
        let buffers = [inputs[0].buffer(), inputs[1].buffer(), y.buffer()];
        let elements = (m * k) as u64;
        let work = Work::flops(2 * elements).and_bytes(4 * elements);
        gpu.timed(work, || {
            gpu.queue().submit([mat_vec.encode(gpu.device(), buffers)]);
        });
        y
    };
    let mut rng = gpu.rng();

    // Random data shows how well it rounds.
    let a = rng.values(m * k, -1.0..1.0);
    let x = rng.values(k, -1.0..1.0);
    let expected = a.chunks(k).map(|row| products(row, &x).sum::<f64>());
    multiply(&a, &x).assert_close_each(expected, |row| {
        let sum_of_magnitudes = products(&a[row * k..], &x).map(f64::abs).sum();
        Tolerance::sum::<f32>(k, sum_of_magnitudes)
    });

    // Whole numbers show that no term is missing, which in a long row the tolerance would hide.
    let a = rng.factors(m * k, k);
    let x = rng.factors(k, k);
    let expected = a.chunks(k).map(|row| products(row, &x).sum::<f64>());
    multiply(&a, &x).assert_eq(expected);
}

/// The terms of the dot product of `row` and `x`. The product of two `f32` is exact in `f64`.
fn products(row: &[f32], x: &[f32]) -> impl Iterator<Item = f64> {
    row.iter()
        .zip(x)
        .map(|(&a, &x)| f64::from(a) * f64::from(x))
}

/// The height of the images, which is one more than two of the shader's tiles.
const HEIGHT: usize = 17;

// docs/libraries.md walks through this test.
#[gputest(width = [1, 8, 9, 70], radius = [1, 4], category("smoke", if width == 9))]
fn box_sum(gpu: &Gpu, width: u32, radius: u32) {
    let filter = gpu.cached_by(radius, |&radius| {
        BoxSum::new(gpu.device(), gpu.queue(), radius)
    });
    let pixels = gpu.rng().values(width as usize * HEIGHT, 1..256);
    let sums = filter.apply(&pixels, width).unwrap();
    gpu.download_texture::<u32>(&sums)
        .assert_eq(box_sums(&pixels, width, radius));
}

// An error contract has no buffer to check, so the test says that the verdict is its own.
#[gputest(own_verdict, adapter_limits, category("smoke"))]
fn box_sum_refuses_a_wider_image_than_the_adapter_has(gpu: &Gpu) {
    let filter = BoxSum::new(gpu.device(), gpu.queue(), 1);
    let widest = gpu.adapter().limits().max_texture_dimension_2d;
    let apply = |width: u32| filter.apply(&vec![1; width as usize], width).err();
    assert_eq!(apply(widest), None);
    assert_eq!(apply(widest + 1), Some(TooLarge));
}

/// The reference sums each square directly, and so shares no step with the library's two passes.
fn box_sums(pixels: &[u32], width: u32, radius: u32) -> impl Iterator<Item = u32> {
    let width = width as usize;
    let is_near = move |one: usize, other: usize| one.abs_diff(other) <= radius as usize;
    (0..pixels.len()).map(move |center| {
        let mut sum = 0;
        for (index, pixel) in pixels.iter().enumerate() {
            if is_near(index / width, center / width) && is_near(index % width, center % width) {
                sum += pixel;
            }
        }
        sum
    })
}

gputest_runtime::main!();
