//! Results in no fixed order.

use gputest_runtime::prelude::*;

use crate::{copy, fails};

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[bytemuck(crate = "bytemuck")]
#[repr(C)]
struct Kept {
    index: u32,
    value: f32,
    twice: [f32; 2],
    thrice: [f32; 3],
    padding: u32,
}

/// Runs `compact.wgsl` with one of its faults, or with 0 for none.
fn compact(gpu: &Gpu, fault: u32) {
    let values = gpu.random::<f32>(1000, -1.0..1.0);
    let mut expected = Vec::new();
    for (index, &value) in values.host().iter().enumerate() {
        if value > 0.0 {
            expected.push(Kept {
                index: index as u32,
                value,
                twice: [2.0 * value; 2],
                thrice: [3.0 * value; 3],
                padding: 0,
            });
        }
    }
    let kept = gpu.output::<Kept>(1000);
    let count = gpu.in_out(&[0u32]);
    gpu.kernel(include_str!("compact.wgsl"))
        .constant("FAULT", fault)
        .constant("FIRST", expected[0].index)
        .constant("LAST", expected[expected.len() - 1].index)
        .bind(&values)
        .bind(&kept)
        .bind(&count)
        .dispatch([16, 1, 1]);
    gpu.rng().shuffle(&mut expected);
    let kept = kept.slice(..count.read()[0] as usize);
    kept.assert_close_unordered(&expected, Tolerance::ulps(1));
}

#[gputest(category("smoke"))]
fn compacted_structs(gpu: &Gpu) {
    compact(gpu, 0);
    let dropped = [
        "wrong value:",
        "1 is missing, and 0 are extra",
        "{.index: 9",
        "`main`",
    ];
    fails(gpu, &dropped, |gpu| compact(gpu, 1));
    fails(gpu, &["1 missing:", "1 doubled:"], |gpu| compact(gpu, 2));
    fails(gpu, &["1 missing:", "1 never written:"], |gpu| {
        compact(gpu, 3)
    });
}

#[gputest(T = [f16, f32, i8, u32, i64], category("smoke"))]
fn each_element_counts<T: Number>(gpu: &Gpu) {
    let check = |gpu: &Gpu, found: [f64; 4]| {
        let input = gpu.input(&found.map(T::nearest));
        let output = gpu.output::<T>(4);
        copy(gpu, &input, &output);
        output.assert_eq_unordered([1.0, 2.0, 2.0, 3.0]);
    };
    check(gpu, [2.0, 3.0, 1.0, 2.0]);
    // These have the same set of values, and the next have the same sum.
    let doubled = [
        "1 is missing, and 1 is extra",
        "2.0, which is expected[",
        "1 doubled:",
    ];
    fails(gpu, &doubled, |gpu| check(gpu, [3.0, 3.0, 1.0, 2.0]));
    fails(gpu, &["2 missing:", "2 not expected:"], |gpu| {
        check(gpu, [2.0, 0.0, 4.0, 2.0])
    });
}

#[gputest(category("smoke"))]
fn other_lengths_are_wrong_values(gpu: &Gpu) {
    let check = |gpu: &Gpu, found: &[i32]| gpu.host(found).assert_eq_unordered(-3..4);
    check(gpu, &[3, 2, 1, 0, -1, -2, -3]);
    fails(gpu, &["wrong value:", "7 missing:", "and 2 more"], |gpu| {
        check(gpu, &[])
    });
    fails(gpu, &["0 are missing", "9 at [1]"], |gpu| {
        check(gpu, &[3, 9, 2, 1, 0, -1, -2, -3])
    });
    fails(gpu, &["length mismatch"], |gpu| {
        gpu.host(&[1u8]).assert_eq_unordered(std::iter::repeat(1))
    });
}

#[gputest(category("smoke"))]
fn special_values_in_any_order(gpu: &Gpu) {
    let found = [f32::NAN, -0.0, f32::INFINITY, -f32::NAN, 1.0];
    let expected = [1.0, 0.0, f32::NAN, f32::NAN, f32::INFINITY];
    gpu.host(&found).assert_eq_unordered(expected);
    fails(gpu, &["-0.0 at [1]"], |gpu| {
        gpu.host(&found)
            .assert_close_unordered(expected, Tolerance::exact().signed_zeros());
    });
    fails(gpu, &["never written"], |gpu| {
        gpu.output::<f32>(1).assert_eq_unordered([f32::NAN])
    });

    // These are equal as `f64`s.
    gpu.host(&[u64::MAX, u64::MAX - 1])
        .assert_eq_unordered([u64::MAX - 1, u64::MAX]);
    fails(gpu, &["1 doubled:"], |gpu| {
        gpu.host(&[u64::MAX; 2])
            .assert_eq_unordered([u64::MAX - 1, u64::MAX]);
    });
}

#[gputest(category("smoke"))]
fn vectors_are_paired_whole(gpu: &Gpu) {
    let check = |gpu: &Gpu, found: [[f32; 2]; 3]| {
        let expected = [[1.0, 5.0], [1.05, 9.0], [3.0, 9.0]];
        gpu.host(&found)
            .assert_close_unordered(expected, Tolerance::absolute(0.1));
    };
    // The errors reverse the order of the first two vectors.
    check(gpu, [[3.0, 9.0], [1.06, 5.0], [0.99, 9.0]]);
    // Each component alone has the right values.
    fails(gpu, &["[3.0, 5.0] at [0]"], |gpu| {
        check(gpu, [[3.0, 5.0], [1.0, 9.0], [1.05, 9.0]])
    });
    // One result cannot stand for both of the expected values that it is close to.
    fails(gpu, &["7.0 at [1]"], |gpu| {
        gpu.host(&[1.0f32, 7.0])
            .assert_close_unordered([1.0f32, 1.05], Tolerance::absolute(0.1));
    });
    fails(gpu, &["is refused"], |gpu| {
        gpu.host(&[1.0f32])
            .assert_close_unordered([1.0f32], Tolerance::absolute(-1.0));
    });
    fails(gpu, &["a buffer of zeros would pass"], |gpu| {
        gpu.host(&[1.0f32])
            .assert_close_unordered([1.0f32], Tolerance::absolute(1e6));
    });
}

#[gputest(category("smoke"))]
fn many_close_values(gpu: &Gpu) {
    let expected = gpu.rng().values::<[f32; 2]>(100_000, 1.0..2.0);
    let mut rng = gpu.rng();
    let mut found = expected.clone();
    for value in found.as_flattened_mut() {
        *value += rng.uniform(-1e-4..1e-4) as f32;
    }
    rng.shuffle(&mut found);
    let check = |gpu: &Gpu, found: &[[f32; 2]]| {
        gpu.host(found)
            .assert_close_unordered(&expected, Tolerance::absolute(2e-4));
    };
    check(gpu, &found);
    found[500] = [3.0; 2];
    fails(gpu, &["1 is missing", "at [500]"], |gpu| check(gpu, &found));
}
