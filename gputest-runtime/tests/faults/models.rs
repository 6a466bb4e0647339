//! Bugs in the layers of a model.

use gputest_runtime::prelude::*;

use crate::{Bug, Subject, wide};

const WGSL: &str = include_str!("models.wgsl");
const ROWS: usize = 10;
const WIDTH: usize = 32;
const LEN: usize = ROWS * WIDTH;

/// Checks a layer with `weights` weights against `reference`, which takes both inputs and an index.
fn layer(
    gpu: &Gpu,
    wgsl: &str,
    entry_point: &str,
    weights: usize,
    workgroups: u32,
    reference: fn(&[f64], &[f64], usize) -> f64,
    tolerance: Tolerance,
) {
    let x = gpu.random::<f32>(LEN, -8.0..8.0);
    let w = gpu.random::<f32>(weights, 0.5..1.0);
    let y = gpu.in_out(&[0f32; LEN]).shape([ROWS, WIDTH]);
    let kernel = gpu.kernel(wgsl).entry_point(entry_point);
    kernel
        .bind(&x)
        .bind(&y)
        .bind(&w)
        .dispatch([workgroups, 1, 1]);
    let x = wide(&x);
    let w = wide(&w);
    y.assert_close((0..LEN).map(|index| reference(&x, &w, index)), tolerance);
}

fn rms_norm(gpu: &Gpu, wgsl: &str) {
    let reference = |x: &[f64], w: &[f64], i: usize| {
        let squares: f64 = x[i / WIDTH * WIDTH..][..WIDTH].iter().map(|x| x * x).sum();
        x[i] / (squares / WIDTH as f64 + 0.01).sqrt() * w[i % WIDTH]
    };
    // Half the error of the mean square, 2 ULP for its root, and two products.
    let bound = Tolerance::relative((WIDTH / 2 + 7) as f64 * f64::from(f32::EPSILON));
    layer(gpu, wgsl, "rms_norm", WIDTH, ROWS as u32, reference, bound);
}

fn correlate(gpu: &Gpu, wgsl: &str) {
    let reference = |x: &[f64], w: &[f64], i: usize| {
        let padded = [&[0.0], &x[i / WIDTH * WIDTH..][..WIDTH], &[0.0]].concat();
        padded[i % WIDTH..].iter().zip(w).map(|(x, w)| x * w).sum()
    };
    layer(
        gpu,
        wgsl,
        "correlate",
        3,
        ROWS as u32,
        reference,
        Tolerance::sum::<f32>(3, 24.0),
    );
}

fn gated(gpu: &Gpu, wgsl: &str) {
    // One workgroup more than is needed, which the kernel's guard must turn away.
    layer(
        gpu,
        wgsl,
        "gated",
        LEN,
        6,
        |x, w, i| x[i].clamp(0.0, 6.0) * w[i],
        Tolerance::ulps(1),
    );
}

fn dequantise(gpu: &Gpu, wgsl: &str) {
    layer(
        gpu,
        wgsl,
        "dequantise",
        LEN / 8,
        2,
        |x, w, i| x[i] * w[i / 8],
        Tolerance::ulps(1),
    );
}

fn rotate(gpu: &Gpu, wgsl: &str) {
    let reference = |x: &[f64], w: &[f64], i: usize| {
        let re = i & !1;
        let im = i | 1;
        [x[re] * w[re] - x[im] * w[im], x[re] * w[im] + x[im] * w[re]][i % 2]
    };
    layer(
        gpu,
        wgsl,
        "rotate",
        LEN,
        10,
        reference,
        Tolerance::sum::<f32>(2, 16.0),
    );
}

fn blend(gpu: &Gpu, wgsl: &str) {
    let reference = |x: &[f64], w: &[f64], i: usize| 0.75 * x[i] + 0.25 * w[i];
    layer(
        gpu,
        wgsl,
        "blend",
        LEN,
        5,
        reference,
        Tolerance::sum::<f32>(3, 11.0),
    );
}

pub fn bugs() -> Vec<Bug> {
    let norm = Subject::new(WGSL, rms_norm);
    let correlate = Subject::new(WGSL, correlate);
    let gated = Subject::new(WGSL, gated);
    let dequantise = Subject::new(WGSL, dequantise);
    let rotate = Subject::new(WGSL, rotate);
    let blend = Subject::new(WGSL, blend);
    vec![
        norm.bug("no_epsilon", " + 0.01)", ")")
            .says("each row is off by a factor"),
        norm.bug("root_for_its_inverse", "inverseSqrt(", "sqrt(")
            .says("each row is off by a factor"),
        norm.bug("no_weight", "scale * w[i]", "scale")
            .says("does not multiply by that input"),
        norm.bug(
            "weight_not_broadcast",
            "scale * w[i]",
            "scale * w[row.x * WIDTH + i]",
        )
        .says("all but the first row"),
        norm.bug(
            "sum_for_mean",
            "squares / f32(WIDTH) + 0.01",
            "squares + 0.32",
        )
        .says("which is 1/sqrt 32"),
        correlate
            .bug("taps_flipped", "w[tap]", "w[2u - tap]")
            .says("the weights differ"),
        correlate
            .bug("bleeds_into_next_row", "at < WIDTH", "at <= WIDTH")
            .says("a neighbour past the edge is read"),
        correlate
            .bug("last_tap_dropped", "tap < 3u", "tap < 2u")
            .says("the weights differ"),
        gated
            .bug(
                "no_upper_clamp",
                "min(max(x[id.x], 0.0), 6.0)",
                "max(x[id.x], 0.0)",
            )
            .says("exactly where input `x` is"),
        gated.bug(
            "operands_swapped",
            "x[id.x], 0.0), 6.0) * w[id.x]",
            "w[id.x], 0.0), 6.0) * x[id.x]",
        ),
        gated
            .bug(
                "store_past_the_end",
                "if id.x >= ROWS * WIDTH { return; }",
                "",
            )
            .missed(),
        dequantise
            .bug("grid_stride_of_one_group", "64u * groups.x", "64u")
            .says("applied twice"),
        dequantise
            .bug("grid_stride_too_long", "64u * groups.x", "128u * groups.x")
            .says("no store reaches those elements"),
        dequantise
            .bug("wrong_block_size", "w[i / 8u]", "w[i / 16u]")
            .says("the wrong element of input `w`"),
        dequantise
            .bug(
                "read_past_the_end",
                "* w[i / 8u]",
                "* mix(w[i / 8u], w[i / 8u + 1u], 0.0)",
            )
            .missed(),
        rotate
            .bug("real_part_sign", "p.x * q.x - p.y", "p.x * q.x + p.y")
            .says("one part of each pair"),
        rotate
            .bug(
                "second_store_missing",
                "y[2u * id.x + 1u] = p.x * q.y + p.y * q.x;",
                "",
            )
            .says("every 2nd column, from 1"),
        blend
            .bug(
                "mix_backwards",
                "mix(x[id.x], w[id.x]",
                "mix(w[id.x], x[id.x]",
            )
            .says("found    0.25 x[i] + 0.75 w[i]"),
        blend
            .bug("integer_fraction", "w[id.x], 0.25)", "w[id.x], f32(1 / 4))")
            .says("each equals input `x`"),
    ]
}
