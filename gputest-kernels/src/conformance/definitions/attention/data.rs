//! The inputs of attention.
//!
//! The first rounds have reals, which show a wrong weight. But one key among thousands changes such
//! a result by less than its bound. So in the later rounds every key has the same weight, and each
//! value is a spike in one column. A column then has few terms, and one that is dropped shows.
//!
//! In coarse arithmetic, the bound on a whole logit would hide any weight. Most elements of a query
//! are then zero, and there are enough rounds of reals for every element to be in some query.

use gputest_runtime::ScalarType;
use gputest_runtime::prelude::*;

use super::keys::FlashAttnExtKeys;
use super::reference::HEADROOM;
use crate::bound::Arithmetic;
use crate::conformance::call::Call;
use crate::conformance::definitions::dot_rows::vary_blocks;
use crate::conformance::definitions::row_edges::{ROW_OFFSETS, extreme_depth, extreme_rise};
use crate::conformance::inputs::Inputs;
use crate::conformance::rounds::most_real_terms;
use crate::tensor::{self, ElementType, Fill, HostTensor, Layout, OFF_CENTRE, signed_whole};

/// How many times as large as its column's bound a spike is.
const MARGIN: f64 = 8.0;

/// The largest value. Its product with a small weight is then still a normal number in f16.
const VALUE_REACH: f32 = 16.0;

/// The most reals in a column of V. The mean of more is nearly the same in every result.
const MOST_REALS: usize = 512;

/// The most keys that a kernel takes at a time.
const WIDEST_TILE: usize = 256;

/// The most that the bound of a typical logit may be.
const LOGIT_ERROR: f64 = 1.0 / 32.0;

/// The values and the elements of queries that are not zero in each round.
pub struct Windows {
    keys: usize,
    real_rounds: usize,
    /// The distance between a query's elements, in a round of reals.
    query_step: usize,
    /// The distance between the keys that have a value, in such a round.
    real_step: usize,
    spike_len: usize,
}

impl Windows {
    pub fn new(case: &FlashAttnExtKeys, call: &Call<Layout>, arithmetic: Arithmetic) -> Self {
        let v = call.input("v");
        let [columns, keys, ..] = v.shape;
        // With `n` spikes in a column, the bound as a share of the column is what the sum of the
        // weights and the narrowed factors cost, plus `n` roundings. A spike is `1 / n` of it.
        let weights = arithmetic.additions(keys, 0) as f64 * arithmetic.weight_sum_format().epsilon;
        let fixed = weights + 2.0 * arithmetic.factor_format().epsilon;
        let by_roundings = (2.0 * MARGIN * arithmetic.shortest().epsilon).sqrt();
        let in_column = (1.0 / f64::max(MARGIN * fixed, by_roundings)) as usize;
        let mut spike_len = in_column * columns;
        if let ElementType::Quantized(format) = v.element
            && !format.codec().has_zero()
        {
            // The rest of a spike's block is then small terms of the other columns.
            spike_len =
                spike_len.min(most_real_terms(arithmetic) / 8 * columns / format.block().len);
        }
        let reals = MOST_REALS.min(most_real_terms(arithmetic) / 8);
        let query_step = query_step(call.input("k"), case.q_range.into(), arithmetic);
        Self {
            keys,
            real_rounds: query_step.div_ceil(call.input("q").row_count()),
            query_step,
            // An odd step reaches every place in a kernel's tiles.
            real_step: keys.div_ceil(reals) | 1,
            spike_len,
        }
    }

    pub fn rounds(&self) -> Option<usize> {
        if self.spike_len == 0 {
            return None;
        }
        Some(self.real_rounds + self.keys.div_ceil(self.spike_len))
    }

    fn has_value(&self, round: usize, key: usize) -> bool {
        if round < self.real_rounds {
            // A mask leaves the last key in sight.
            return (self.keys - 1 - key).is_multiple_of(self.real_step);
        }
        key / self.spike_len == round - self.real_rounds
    }
}

/// The least distance between the elements of a query at which logits are accurate enough.
fn query_step(k: &Layout, reach: f64, arithmetic: Arithmetic) -> usize {
    let size = k.shape[0];
    let types = [ScalarType::F32, k.element.decoded_scalar()];
    let is_accurate = |&step: &usize| {
        let terms = size.div_ceil(step);
        let mut error = [reach];
        let product = arithmetic.dot_product(size, size - terms, types);
        product.replace_with_errors(&mut error);
        // Both factors are half of their reach on average, and the scale is `1 / sqrt(terms)`.
        error[0] / 4.0 * (terms as f64).sqrt() <= LOGIT_ERROR
    };
    (1..size).find(is_accurate).unwrap_or(size)
}

pub fn draw(keys: &FlashAttnExtKeys, inputs: &mut Inputs) {
    let Inputs {
        round,
        special,
        arithmetic,
        ..
    } = *inputs;
    let windows = Windows::new(keys, &inputs.call, arithmetic);
    let has_value = |key| windows.has_value(round, key);
    let has_reals = round < windows.real_rounds;
    let step = windows.query_step;
    let key_reach = if keys.v_is_view_of_k {
        VALUE_REACH
    } else {
        1.0
    };
    // Whatever the keys and the step are, logits lie as far apart.
    let reach = f64::from(keys.q_range) * (step as f64).sqrt() / f64::from(key_reach);
    let earlier_queries = round * inputs.call.input("q").row_count();
    inputs.fill("q", |rng, number, row| {
        row.fill(0.0);
        if has_reals {
            let first = (earlier_queries + number) % step;
            for x in row[first..].iter_mut().step_by(step) {
                *x = reach * rng.uniform(-1.0..1.0);
            }
            vary_blocks(arithmetic, number, row);
        }
    });
    if has_reals {
        inputs.draw("k", Fill::Reals([-key_reach, key_reach]));
    }
    inputs.write("v", |rng, v| {
        let values = if has_reals {
            reals(rng, v, has_value)
        } else {
            spikes(rng, v, has_value)
        };
        v.copy_from(&values);
    });
    inputs.fill("mask", |rng, number, row| {
        if has_reals && keys.extreme {
            draw_extreme_mask(rng, row, number, arithmetic);
        } else if has_reals {
            draw_mask(rng, row, number, special);
        } else {
            row.fill(0.0);
        }
        if keys.n_kv_max > 0 {
            let mut hidden: Vec<usize> = (0..row.len() - 1).collect();
            rng.shuffle(&mut hidden);
            for &key in &hidden[keys.n_kv_max - 1..] {
                row[key] = f64::NEG_INFINITY;
            }
        }
    });
    // A sink takes a share of the sum that cannot be missed, and some are the largest logit.
    // But it stays well under the logit beside which the keys' terms may all be flushed.
    let least_normal = f64::max(
        arithmetic.factor_format().least_normal,
        arithmetic.accumulator.least_normal,
    );
    let flushing = -least_normal.ln() - HEADROOM;
    let heavy = f64::min(
        (inputs.call.input("k").shape[1] as f64).ln(),
        flushing - 2.5,
    );
    inputs.fill("sinks", |rng, _, row| {
        row.fill_with(|| heavy + rng.uniform(-3.0..1.0))
    });
}

/// Biases around an offset, with runs that are hidden. Only `special` hides the last key of any query.
fn draw_mask(rng: &mut Rng, row: &mut [f64], number: usize, special: bool) {
    let last = row.len() - 1;
    let offset = ROW_OFFSETS[number % ROW_OFFSETS.len()];
    row.fill_with(|| offset + rng.uniform(-1.0..1.0));
    if let Some(log) = (row.len() / 4).checked_ilog2() {
        // Kernels skip a tile of keys that is hidden from all their queries, and must go on after it.
        let tile = WIDEST_TILE.min(1 << log);
        row[tile..2 * tile].fill(f64::NEG_INFINITY);
    }
    let start = rng.below(row.len());
    let run = match number % 4 {
        // A running maximum then starts at -∞.
        0 => 0..last / 2,
        1 => start..last,
        _ => start..last.min(start + last / 4),
    };
    row[run].fill(f64::NEG_INFINITY);
    if special && number % 3 == 1 {
        row.fill(f64::NEG_INFINITY);
    }
}

/// Biases that lift the last key or any other far above the rest, or that lower them all.
fn draw_extreme_mask(rng: &mut Rng, row: &mut [f64], number: usize, arithmetic: Arithmetic) {
    row.fill_with(|| rng.uniform(-1.0..1.0));
    match number % 3 {
        0 => row[row.len() - 1] = extreme_rise(arithmetic),
        1 => row.fill(extreme_depth(arithmetic)),
        _ => row[rng.below(row.len())] = extreme_rise(arithmetic),
    }
}

/// Each row of a dense tensor as bytes, with the number of its key.
fn rows_of(tensor: &mut HostTensor) -> impl Iterator<Item = (usize, &mut [u8])> {
    let keys = tensor.shape[1];
    let row_bytes = tensor.strides[1];
    (0..keys)
        .cycle()
        .zip(tensor.bytes_mut().chunks_mut(row_bytes))
}

fn reals(rng: &mut Rng, layout: &Layout, has_value: impl Fn(usize) -> bool) -> HostTensor {
    let mut values = tensor::draw(
        rng,
        layout,
        Fill::Reals(OFF_CENTRE.map(|end| end * VALUE_REACH)),
    );
    for (key, row) in rows_of(&mut values) {
        // Bytes of zero are values of zero in every type.
        if !has_value(key) {
            row.fill(0);
        }
    }
    values
}

fn spikes(rng: &mut Rng, layout: &Layout, has_value: impl Fn(usize) -> bool) -> HostTensor {
    let mut values = HostTensor::new(layout.without_gaps());
    let element = layout.element;
    for (key, row) in rows_of(&mut values) {
        if !has_value(key) {
            continue;
        }
        let column = key % layout.shape[0];
        let height = signed_whole(rng, 1) * rng.uniform(0.5..1.0) * f64::from(VALUE_REACH);
        let block = &mut row[element.bytes(column)..][..element.block_bytes()];
        match element {
            ElementType::Scalar(scalar) => {
                block.copy_from_slice(&scalar.nearest(height).to_le_bytes()[..scalar.size()]);
            }
            ElementType::Quantized(format) => {
                format
                    .codec()
                    .write_spike(block, column % element.block_len(), height);
            }
        }
    }
    values
}
