//! Cases for `cargo xtask bench`. Each figure is a note of the form `NAME NUMBER`.

use std::time::{Duration, Instant};

use gputest_runtime::prelude::*;

const RELU: &str = include_str!("../../../cargo-gputest/templates/relu.wgsl");

/// Each workgroup copies 1,024 elements.
const COPY: &str = "
@group(0) @binding(0) var<storage, read> x: array<vec4<f32>>;
@group(0) @binding(1) var<storage, read_write> y: array<vec4<f32>>;
@compute @workgroup_size(256) fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    y[id.x] = x[id.x];
}";

/// 16 KiB of f32.
const SMALL: usize = 4096;

/// 64 MiB of f32.
const LARGE: usize = 1 << 24;

/// The shortest time of three tries, in seconds.
fn best_of_three(measure: impl Fn() -> Duration) -> f64 {
    measure().min(measure()).min(measure()).as_secs_f64()
}

/// The count that an environment variable gives, or 1 without it.
fn from_environment(variable: &str) -> usize {
    match std::env::var(variable) {
        Ok(count) => count.parse().unwrap(),
        Err(_) => 1,
    }
}

fn check_relu(gpu: &Gpu, n: usize) {
    let x = gpu.random::<f32>(n, -4.0..4.0);
    let y = gpu.output::<f32>(n);
    gpu.kernel(RELU)
        .bind(&x)
        .bind(&y)
        .dispatch([n.div_ceil(64), 1, 1]);
    y.assert_eq(x.host().iter().map(|value| value.max(0.0)));
}

#[gputest(i = 0..from_environment("BENCH_CASES"))]
fn small(gpu: &Gpu, i: usize) {
    check_relu(gpu, SMALL);
    // Only one case in a hundred reads its size, so that this adds little to the time.
    if i % 100 == 99
        && let Ok(status) = std::fs::read_to_string("/proc/self/status")
    {
        let line = status.lines().find(|line| line.starts_with("VmRSS:"));
        let kib = line.unwrap().split_whitespace().nth(1).unwrap();
        gpu.note(format!("resident_kib {kib}"));
    }
}

/// What `fuzz` makes of this has about the size of a case of `small`.
#[gputest(n = [SMALL], domain(n = SMALL - 512..=SMALL + 512))]
fn sized(gpu: &Gpu, n: usize) {
    check_relu(gpu, n);
}

/// Notes the GB/s at which `step` goes through an output that holds a copy of `values`.
fn note_rate(gpu: &Gpu, name: &str, values: &[f32], step: impl Fn(&Output<f32>)) {
    let seconds = best_of_three(|| {
        let buffer = gpu.output(LARGE);
        gpu.kernel(COPY)
            .bind(&gpu.input(values))
            .bind(&buffer)
            .dispatch([LARGE / 1024, 1, 1]);
        // The kernel's own time is no part of the figure.
        gpu.device()
            .poll(wgpu::PollType::wait_indefinitely())
            .unwrap();
        let start = Instant::now();
        step(&buffer);
        start.elapsed()
    });
    let gigabytes = size_of_val(values) as f64 / 1e9;
    gpu.note(format!("{name} {}", gigabytes / seconds));
}

/// Each figure is the best of three, and a check's includes its read from the device.
#[gputest]
fn large(gpu: &Gpu) {
    let values = gpu.random::<f32>(LARGE, -4.0..4.0).host().to_vec();
    let one_ulp_off: Vec<_> = values.iter().map(|value| value.next_up()).collect();
    note_rate(gpu, "read", &values, |buffer| {
        gpu.check(buffer.read().len() == LARGE, "the whole buffer was read")
    });
    note_rate(gpu, "assert_eq", &values, |buffer| {
        buffer.assert_eq(&values)
    });
    note_rate(gpu, "assert_close", &values, |buffer| {
        buffer.assert_close(&one_ulp_off, Tolerance::ulps(2));
    });
    note_rate(gpu, "from_an_iterator", &values, |buffer| {
        buffer.assert_close(one_ulp_off.iter().copied(), Tolerance::ulps(2));
    });
}

/// `BENCH_GRID` rows of 100 cases, for terms with two keys.
#[gputest(a = 0..from_environment("BENCH_GRID"), b = 0..100)]
fn grid(gpu: &Gpu, a: usize, b: usize) {
    let _ = (a, b);
    check_relu(gpu, SMALL);
}

/// Checks each row of a matrix by itself. The figure is the best of three.
#[gputest(count = [512, 4096])]
fn rows(gpu: &Gpu, count: usize) {
    const COLUMNS: usize = 1024;
    let x = gpu.random::<f32>(count * COLUMNS, 1.0..4.0);
    let seconds = best_of_three(|| {
        let y = gpu.output::<f32>(count * COLUMNS);
        gpu.kernel(COPY)
            .bind(&x)
            .bind(&y)
            .dispatch([count as u32, 1, 1]);
        let start = Instant::now();
        for (row, expected) in x.host().chunks(COLUMNS).enumerate() {
            y.slice(row * COLUMNS..(row + 1) * COLUMNS)
                .assert_eq(expected);
        }
        start.elapsed()
    });
    gpu.note(format!("rows_{count} {seconds}"));
}

gputest_runtime::main!();
