//! Bugs whose wrong values look like those of another cause, which the report must not blame.

use gputest_runtime::prelude::*;

use crate::{catches_without, covering, wide};

const WGSL: &str = include_str!("misleading.wgsl");

/// The errors are small beside the squares of `x`, as those of a cancellation are.
#[gputest(category("smoke"))]
fn a_missing_row_offset_is_not_blamed_on_rounding(gpu: &Gpu) {
    const ROWS: usize = 3;
    const COLUMNS: usize = 1000;
    let check = |gpu: &Gpu, wgsl: &str| {
        let x = gpu.random::<f32>(ROWS * COLUMNS, -20.0..20.0);
        let y = gpu.output::<f32>(ROWS * COLUMNS).shape([ROWS, COLUMNS]);
        let mask = gpu.random::<f32>(ROWS * COLUMNS, -0.05..0.05);
        let kernel = gpu.kernel(wgsl).entry_point("masked_softmax");
        kernel.bind(&x).bind(&y).bind(&mask).dispatch([ROWS, 1, 1]);

        let pairs = std::iter::zip(wide(&x), wide(&mask));
        let scores: Vec<f64> = pairs.map(|(x, mask)| 0.5 * x + mask).collect();
        // A sum of 1000 terms, two exponentials of arguments up to 10, and a division.
        let bound = Tolerance::relative((COLUMNS + 80) as f64 * f64::from(f32::EPSILON));
        y.assert_close(scores.chunks(COLUMNS).flat_map(softmax), bound);
    };
    check(gpu, WGSL);
    let faulty = WGSL.replace("w[start + i]", "w[i]");
    let parts = ["all but the first row", "the first needs no offset"];
    let wrong_leads = ["rounding", "cancellation"];
    catches_without(gpu, &parts, &wrong_leads, |gpu| check(gpu, &faulty));
}

fn softmax(scores: &[f64]) -> Vec<f64> {
    let total: f64 = scores.iter().map(|score| score.exp()).sum();
    scores.iter().map(|score| score.exp() / total).collect()
}

/// The wrong elements start near 2048, as a tail past whole pieces of 1024 would.
#[gputest(requires(SHADER_F16), category("smoke"))]
fn an_f16_index_is_not_blamed_on_a_tail(gpu: &Gpu) {
    const N: usize = 1500;
    let check = |gpu: &Gpu, wgsl: &str| {
        let x = gpu.random::<f16>(N, -4.0..4.0);
        let y = gpu.output::<f16>(2 * N + 1);
        let w = gpu.random::<f16>(3, -1.0..1.0);
        let kernel = gpu.kernel(wgsl).uniform(&(N as u32));
        kernel
            .bind(&x)
            .bind(&y)
            .bind(&w)
            .dispatch(covering(y.len()));

        let mut expected = vec![0.0; y.len()];
        for (i, value) in wide(&x).into_iter().enumerate() {
            for (tap, weight) in wide(&w).into_iter().enumerate() {
                expected[2 * i + tap] += value * weight;
            }
        }
        y.assert_close(expected, Tolerance::ulps(1) + Tolerance::sum::<f32>(2, 8.0));
    };
    let right = include_str!("upsample.wgsl");
    check(gpu, right);
    let faulty = right.replace("alias Position = f32;", "alias Position = f16;");
    let parts = ["f16 holds every integer only up to 2048"];
    catches_without(gpu, &parts, &["tail"], |gpu| check(gpu, &faulty));
}

/// The queries, keys and values are as long as the result, but no element of them explains one of it.
#[gputest(category("smoke"))]
fn attention_quotes_no_input(gpu: &Gpu) {
    const TOKENS: usize = 40;
    const WIDTH: usize = 16;
    let check = |gpu: &Gpu, wgsl: &str| {
        let queries = gpu.random::<f32>(TOKENS * WIDTH, -1.0..1.0);
        let keys = gpu.random::<f32>(TOKENS * WIDTH, -1.0..1.0);
        let values = gpu.random::<f32>(TOKENS * WIDTH, -1.0..1.0);
        let y = gpu.output::<f32>(TOKENS * WIDTH).shape([TOKENS, WIDTH]);
        let kernel = gpu.kernel(wgsl).entry_point("attention");
        let kernel = kernel.bind(&queries).bind(&y).bind(&keys).bind(&values);
        kernel.dispatch([TOKENS, 1, 1]);

        let keys = wide(&keys);
        let values = wide(&values);
        let mut expected = Vec::new();
        for query in wide(&queries).chunks(WIDTH) {
            let score = |key: &[f64]| (0..WIDTH).map(|i| query[i] * key[i] / 4.0).sum();
            let scores: Vec<f64> = keys.chunks(WIDTH).map(score).collect();
            let weights = softmax(&scores);
            for column in 0..WIDTH {
                let share = |token: usize| weights[token] * values[token * WIDTH + column];
                expected.push((0..TOKENS).map(share).sum::<f64>());
            }
        }
        // Two sums over the tokens, and two weights whose scores are sums of a size up to 4.
        let bound = Tolerance::sum::<f32>(2 * TOKENS + 2 * (4 * WIDTH + 12), 1.0);
        y.assert_close(expected, bound);
    };
    check(gpu, WGSL);
    let faulty = WGSL.replace("exp(score / 4.0)", "exp(score)");
    let wrong_leads = ["at that index", "input `", "help:"];
    catches_without(gpu, &[], &wrong_leads, |gpu| check(gpu, &faulty));
}
