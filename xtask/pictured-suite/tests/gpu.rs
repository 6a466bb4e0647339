//! A filter with two bugs: it reads past the end of a row, and its dispatch rounds the rows down.

use gputest_runtime::prelude::*;

#[gputest(rows = [8, 13], columns = [16, 45])]
fn blur(gpu: &Gpu, rows: usize, columns: usize) {
    let image = gpu.random::<u32>(rows * columns, 1..256);
    let sums = gpu.output::<u32>(rows * columns).shape([rows, columns]);
    gpu.kernel(include_str!("blur.wgsl"))
        .uniform(&[rows as u32, columns as u32])
        .bind(&image)
        .bind(&sums)
        .dispatch([columns.div_ceil(8), rows / 8, 1]);
    let mut expected = Vec::new();
    for row in image.host().chunks(columns) {
        expected.extend((0..columns).map(|x| row[x] + row.get(x + 1).unwrap_or(&0)));
    }
    sums.assert_eq(expected);
}

/// This passes, and its requirement gives the report some skips.
#[gputest(rows = [8, 16, 24], requires(SUBGROUP))]
fn blur_with_margin(gpu: &Gpu, rows: usize) {
    let image = gpu.random::<u32>(rows * 8 + 1, 1..256);
    let sums = gpu.output::<u32>(rows * 8);
    gpu.kernel(include_str!("blur.wgsl"))
        .uniform(&[rows as u32, 8])
        .bind(&image)
        .bind(&sums)
        .dispatch([1, rows / 8, 1]);
    sums.assert_eq(image.host().windows(2).map(|pair| pair[0] + pair[1]));
}

gputest_runtime::main!();
