//! Bugs in reductions, normalisations and scans.

use gputest_runtime::prelude::*;

use crate::{Bug, Subject, covering, run, wide};

const WGSL: &str = include_str!("rows.wgsl");
const ROWS: usize = 12;
const COLUMNS: usize = 100;

fn sum(gpu: &Gpu, wgsl: &str) {
    let x = gpu.random::<f32>(ROWS * COLUMNS, -1.0..1.0);
    let y = run::<f32, f32>(gpu, wgsl, "sum", &x, &[ROWS], [ROWS as u32, 1, 1]);
    let bound = Tolerance::sum::<f32>(COLUMNS, COLUMNS as f64);
    y.assert_close(
        wide(&x).chunks(COLUMNS).map(|row| row.iter().sum::<f64>()),
        bound,
    );
}

fn largest(gpu: &Gpu, wgsl: &str) {
    let x = gpu.random::<f32>(ROWS * COLUMNS, -9.0..-1.0);
    let y = run::<f32, f32>(gpu, wgsl, "largest_of_each", &x, &[ROWS], [1; 3]);
    y.assert_eq(
        x.host()
            .chunks(COLUMNS)
            .map(|row| row.iter().copied().fold(f32::MIN, f32::max)),
    );
}

fn variance(gpu: &Gpu, wgsl: &str) {
    let x = gpu.random::<f32>(ROWS * COLUMNS, 199.0..201.0);
    let y = run::<f32, f32>(gpu, wgsl, "variance", &x, &[ROWS], [1; 3]);
    let variance = |row: &[f64]| {
        let mean = row.iter().sum::<f64>() / COLUMNS as f64;
        row.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / COLUMNS as f64
    };
    // The error of the mean counts squared, beside that of a sum of terms under 4.
    let of_mean = 201.0 * (COLUMNS + 3) as f64 * f64::from(f32::EPSILON);
    let bound = Tolerance::sum::<f32>(COLUMNS + 6, 1.0) + Tolerance::absolute(of_mean.powi(2));
    y.assert_close(wide(&x).chunks(COLUMNS).map(variance), bound);
}

fn softmax(gpu: &Gpu, wgsl: &str) {
    let x = gpu.random::<f32>(ROWS * COLUMNS, 96.0..100.0);
    let y = run::<f32, f32>(
        gpu,
        wgsl,
        "softmax",
        &x,
        &[ROWS, COLUMNS],
        [ROWS as u32, 1, 1],
    );
    let softmax = |row: &[f64]| {
        let norm: f64 = row.iter().map(|x| x.exp()).sum();
        row.iter().map(|x| x.exp() / norm).collect::<Vec<_>>()
    };
    // A sum, two exponentials of 11 ULP and a division.
    let bound = Tolerance::relative((COLUMNS + 25) as f64 * f64::from(f32::EPSILON));
    y.assert_close(wide(&x).chunks(COLUMNS).flat_map(softmax), bound);
}

fn scan(gpu: &Gpu, wgsl: &str) {
    let x = gpu.random::<f32>(256, 0.5..1.0);
    let y = run::<f32, f32>(gpu, wgsl, "scan", &x, &[256], covering(256));
    let terms = wide(&x);
    let sums: Vec<f64> = (1..=256).map(|count| terms[..count].iter().sum()).collect();
    y.assert_close_each(&sums, |i| Tolerance::sum::<f32>(i + 1, sums[i]));
}

pub fn bugs() -> Vec<Bug> {
    let sum = Subject::new(WGSL, sum);
    let largest = Subject::new(WGSL, largest);
    let variance = Subject::new(WGSL, variance);
    let softmax = Subject::new(WGSL, softmax);
    let scan = Subject::new(WGSL, scan);
    vec![
        sum.bug("one_term_too_many", "column < COLUMNS", "column <= COLUMNS")
            .says("the sum of 101 terms, where there are 100"),
        sum.bug("assigns_for_adds", "own += x", "own = x")
            .says("only the last 64 of 100 terms"),
        sum.bug("tree_stops_early", "half > 0u", "half > 1u")
            .says("only every 2nd term"),
        sum.bug("tree_starts_low", "half = 32u", "half = 16u")
            .says("the first 32 of every 64"),
        sum.bug(
            "columns_for_rows",
            "group.x * COLUMNS + column",
            "column * ROWS + group.x",
        )
        .says("reading input `x` transposed"),
        sum.bug(
            "output_not_cleared",
            "y[group.x] = partial",
            "y[group.x] += partial",
        )
        .says("starts as zeros: the kernel reads it before writing it"),
        largest
            .bug("maximum_from_zero", "most = x[row * COLUMNS]", "most = 0.0")
            .says("all zero"),
        variance
            .bug(
                "sample_variance",
                "total / f32(COLUMNS)",
                "total / f32(COLUMNS - 1u)",
            )
            .says("which is 100/99"),
        variance
            .bug("accumulator_not_reset", "total = 0.0; // For", "// For")
            .says("the element before it added in"),
        variance
            .bug(
                "one_pass_variance",
                "(v - mean) * (v - mean)",
                "v * v - mean * mean",
            )
            .says("cancellation"),
        softmax
            .bug("no_maximum", "var norm", "top = 0.0; var norm")
            .says("`exp` overflows"),
        softmax
            .bug("norm_skips_one", "j = 0u", "j = 1u")
            .says("each row is off by a factor"),
        softmax
            .bug(
                "no_row_offset",
                "x[start + i] - top) / norm",
                "x[i] - top) / norm",
            )
            .says("the first needs no offset"),
        scan.bug("exclusive_scan", "i <= lane", "i < lane")
            .says("shifted by 1"),
        scan.bug("no_carry", "carry + within", "within")
            .says("each workgroup of 64 is off by an offset"),
    ]
}
