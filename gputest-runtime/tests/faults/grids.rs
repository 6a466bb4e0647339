//! Bugs in kernels over matrices and images.

use gputest_runtime::prelude::*;

use crate::{Bug, Subject, run, wide};

const WGSL: &str = include_str!("grids.wgsl");
const M: usize = 19;
const N: usize = 27;
const K: usize = 21;
const TILES: [u32; 3] = [N.div_ceil(8) as u32, M.div_ceil(8) as u32, 1];

fn grid(element: impl Fn(usize, usize) -> f64) -> Vec<f64> {
    (0..M * N)
        .map(|index| element(index / N, index % N))
        .collect()
}

/// Runs an entry point that takes the inputs `a` and `b`.
fn run_on_two(
    gpu: &Gpu,
    wgsl: &str,
    entry_point: &str,
    a: &Input<f32>,
    b: &Input<f32>,
) -> Output<f32> {
    let c = gpu.output(M * N).shape([M, N]);
    gpu.kernel(wgsl)
        .entry_point(entry_point)
        .bind(a)
        .bind(&c)
        .bind(b)
        .dispatch(TILES);
    c
}

fn random(gpu: &Gpu, len: usize) -> Input<f32> {
    gpu.random(len, -1.0..1.0)
}

fn product(gpu: &Gpu, wgsl: &str) {
    let a = random(gpu, M * K);
    let b = random(gpu, K * N);
    let c = run_on_two(gpu, wgsl, "product", &a, &b);
    let a = wide(&a);
    let b = wide(&b);
    let expected = grid(|row, column| (0..K).map(|k| a[row * K + k] * b[k * N + column]).sum());
    c.assert_close(expected, Tolerance::sum::<f32>(K, K as f64));
}

fn add_bias(gpu: &Gpu, wgsl: &str) {
    let a = random(gpu, M * N);
    let b = random(gpu, N);
    let c = run_on_two(gpu, wgsl, "add_bias", &a, &b);
    let a = wide(&a);
    let b = wide(&b);
    let expected = grid(|row, column| a[row * N + column] + b[column]);
    c.assert_close(expected, Tolerance::ulps(1));
}

fn blur(gpu: &Gpu, wgsl: &str) {
    let a = random(gpu, M * N);
    let c: Output<f32> = run(gpu, wgsl, "blur", &a, &[M, N], TILES);
    let a = wide(&a);
    let around = |at: usize, len: usize| [at.saturating_sub(1), at, (at + 1).min(len - 1)];
    let expected = grid(|row, column| {
        let mut total = 0.0;
        for near_row in around(row, M) {
            for near_column in around(column, N) {
                total += a[near_row * N + near_column];
            }
        }
        total
    });
    c.assert_close(expected, Tolerance::sum::<f32>(9, 9.0));
}

fn causal_mask(gpu: &Gpu, wgsl: &str) {
    let a = random(gpu, M * N);
    let c: Output<f32> = run(gpu, wgsl, "causal_mask", &a, &[M, N], TILES);
    let a = wide(&a);
    c.assert_eq(grid(|row, column| {
        if column > row {
            -1e9
        } else {
            a[row * N + column]
        }
    }));
}

fn transposed(gpu: &Gpu, wgsl: &str) {
    let a = random(gpu, M * N);
    let c: Output<f32> = run(gpu, wgsl, "transposed", &a, &[M, N], TILES);
    let a = wide(&a);
    c.assert_eq(grid(|row, column| a[column * M + row]));
}

pub fn bugs() -> Vec<Bug> {
    let product = Subject::new(WGSL, product);
    let bias = Subject::new(WGSL, add_bias);
    let blur = Subject::new(WGSL, blur);
    let mask = Subject::new(WGSL, causal_mask);
    let transposed = Subject::new(WGSL, transposed);
    vec![
        product
            .bug(
                "operand_transposed",
                "b[k * N + column]",
                "b[column * K + k]",
            )
            .says("reading input `b` transposed"),
        product
            .bug(
                "result_transposed",
                "c[row * N + column]",
                "c[column * M + row]",
            )
            .says("transposed, as 19 rows of 27"),
        product
            .bug(
                "edge_tiles_dropped",
                "row >= M || column >= N",
                "row >= M / 8u * 8u || column >= N / 8u * 8u",
            )
            .says("past the last whole 8x8 tile"),
        product
            .bug(
                "extents_swapped",
                "row >= M || column >= N",
                "row >= M || column >= M",
            )
            .says("only from column 19 on"),
        product
            .bug("whole_slices_only", "k < K;", "k < K / 8u * 8u;")
            .says("first 16 of 21 terms"),
        product
            .bug("operand_stride", "a[row * K + k]", "a[row * M + k]")
            .says("check the stride"),
        product
            .bug(
                "result_stride",
                "c[row * N + column]",
                "c[row * 32u + column]",
            )
            .says("written with a stride of 32 in place of 27"),
        bias.bug("bias_by_row", "b[id.x]", "b[id.y]")
            .says("the wrong element of input `b`"),
        bias.bug("bias_subtracted", "+ b[id.x]", "- b[id.x]")
            .says("found = expected - 2 * input `b`"),
        blur.bug(
            "zero_padding",
            "return a[inside.y",
            "return f32(all(vec2i(inside) == at)) * a[inside.y",
        )
        .says("only the border, 1 deep"),
        blur.bug(
            "unsigned_wrap",
            "vec2u(clamp(at, vec2(0), vec2(i32(N), i32(M)) - 1))",
            "min(vec2u(at), vec2(N, M) - 1u)",
        )
        .says("only the top and left border"),
        blur.bug("off_centre", "i / 3) - 1", "i / 3)")
            .says("shifted by"),
        mask.bug("mask_takes_diagonal", "id.x > id.y", "id.x >= id.y")
            .says("only the diagonal"),
        transposed
            .bug(
                "tile_not_turned",
                "= tile[own.x][own.y]",
                "= tile[own.y][own.x]",
            )
            .says("transposed within each 8x8 tile"),
    ]
}
