//! The inputs of `lopsided=1`, which show a sum that is kept in f16.
//!
//! On random data, such a sum is off by about as much as rounding its factors to f16 may cost. Here
//! each of its roundings loses a whole term, and all those terms have one sign.

use std::ops::Range;

use super::keys::FlashAttnExtKeys;
use crate::bound::Arithmetic;
use crate::bound::format::F16;
use crate::conformance::inputs::Inputs;

/// Adding this share of a number to it changes nothing in f16.
const LOST_SHARE: f64 = F16.epsilon / 4.0;

/// The first term of a sum. The least of the other terms is then still a normal number in f16.
const LARGE: f64 = 80.0;

/// Any two of these overflow f16.
const HUGE: Range<f64> = 33_000.0..60_000.0;

/// A kernel that declares short sums may lose those terms, so it gets the usual data.
pub fn applies(keys: &FlashAttnExtKeys, arithmetic: Arithmetic) -> bool {
    let shortest = arithmetic
        .shortest()
        .shorter(arithmetic.weight_sum_format());
    keys.lopsided && shortest.epsilon < F16.epsilon
}

/// The first round is for the sums of V. A second is for those of Q and K, unless their factors are
/// so coarse that the bound would hide the small terms.
pub fn rounds(arithmetic: Arithmetic) -> usize {
    let has_fine_factors =
        arithmetic.activation_block.is_none() && arithmetic.factor_format().epsilon <= F16.epsilon;
    1 + usize::from(has_fine_factors)
}

pub fn draw(inputs: &mut Inputs) {
    if inputs.round == 0 {
        draw_values(inputs);
    } else {
        draw_logits(inputs);
    }
    inputs.fill("mask", |_, _, row| row.fill(0.0));
    inputs.fill("sinks", |_, _, row| row.fill(0.0));
}

/// Keys differ only in the sign of their small terms, and their values have that sign. A kernel
/// that loses those terms weighs all keys alike, so that the values cancel.
fn draw_logits(inputs: &mut Inputs) {
    let sign = |number: usize| [1.0, -1.0][number % 2];
    inputs.fill("q", |_, _, row| row.fill(1.0));
    inputs.fill("k", |_, number, row| {
        row.fill(sign(number) * LARGE * LOST_SHARE);
        row[0] = LARGE;
    });
    inputs.fill("v", |rng, number, row| {
        row.fill_with(|| sign(number) * rng.uniform(0.5..1.0));
    });
}

/// Every key has the same weight, and the columns of V take turns at three kinds of sum.
fn draw_values(inputs: &mut Inputs) {
    let keys = inputs.call.input("v").shape[1];
    inputs.fill("q", |_, _, row| row.fill(0.0));
    inputs.fill("k", |_, _, row| row.fill(1.0));
    inputs.fill("v", |rng, number, row| {
        for (column, value) in row.iter_mut().enumerate() {
            *value = match column % 3 {
                0 => rng.uniform(HUGE),
                _ if number % keys == 0 => LARGE,
                1 => LARGE * LOST_SHARE,
                // These are lost even if a matrix unit adds 16 of them before it rounds.
                _ => LARGE * LOST_SHARE / 16.0,
            };
        }
    });
}
