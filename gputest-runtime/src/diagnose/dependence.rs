//! Whether a result depends on an input element by element, or only shares its length.

use super::candidate::{THRESHOLD_BITS, cost_of_choosing};
use crate::check::values::Values;

/// Fewer pairs of values than this cannot show a dependence by their statistics.
const FEWEST_PAIRS: usize = 24;

/// How many bits an input's value must tell of the result at its index. In attention and long
/// filters, each result has a slight share of the input at its index, which is no use to a reader.
const LEAST_BITS_TOLD: f64 = 0.2;

/// The most bins into which each side's values are sorted.
const MOST_BINS: usize = 4;

/// Whether the `input` at `indices` says something about the `expected` values there.
pub(super) fn is_elementwise(
    input: Values<'_>,
    expected: Values<'_>,
    indices: &[usize],
    is_only_input_of_writer: bool,
) -> bool {
    let inputs: Vec<f64> = indices.iter().map(|&index| input.get(index)).collect();
    let results: Vec<f64> = indices.iter().map(|&index| expected.get(index)).collect();
    let count = indices.len();
    if count < FEWEST_PAIRS && is_only_input_of_writer {
        return is_monotonic(&inputs, &results);
    }
    (2..=MOST_BINS).any(|bins| {
        let told = mutual_information(&bin(&inputs, bins), &bin(&results, bins));
        // Each free cell of the table is a fitted number, which costs half the bits of the count.
        let cost = ((bins - 1) * (bins - 1)) as f64 * cost_of_choosing(count) / 2.0;
        told >= LEAST_BITS_TOLD && told * count as f64 - cost >= THRESHOLD_BITS
    })
}

fn is_monotonic(inputs: &[f64], results: &[f64]) -> bool {
    let mut pairs: Vec<_> = inputs.iter().zip(results).collect();
    pairs.sort_by(|left, right| left.0.total_cmp(right.0));
    let in_order = pairs.iter().map(|(_, result)| result);
    in_order.clone().is_sorted() || in_order.rev().is_sorted()
}

/// The bin of each value, among `bins` bins that are about equally full.
fn bin(values: &[f64], bins: usize) -> Vec<usize> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let bin_of = |value: &f64| {
        let smaller = sorted.partition_point(|other| other.total_cmp(value).is_lt());
        smaller * bins / sorted.len()
    };
    values.iter().map(bin_of).collect()
}

/// How many bits the bin of one side tells of the bin of the other, on average.
fn mutual_information(left: &[usize], right: &[usize]) -> f64 {
    let mut joint = [[0.0; MOST_BINS]; MOST_BINS];
    let mut left_shares = [0.0; MOST_BINS];
    let mut right_shares = [0.0; MOST_BINS];
    let share = 1.0 / left.len() as f64;
    for (&row, &column) in left.iter().zip(right) {
        joint[row][column] += share;
        left_shares[row] += share;
        right_shares[column] += share;
    }
    let mut bits = 0.0;
    for (cells, left_share) in joint.iter().zip(left_shares) {
        for (&cell, right_share) in cells.iter().zip(right_shares) {
            if cell > 0.0 {
                bits += cell * f64::log2(cell / (left_share * right_share));
            }
        }
    }
    bits
}
