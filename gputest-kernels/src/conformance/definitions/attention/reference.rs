//! Attention in f64, and the error that a kernel may have in it.
//!
//! A result is `Σ e·v / Σ e`, with one exponential `e` for each key. So its error is that of each
//! term of the upper sum, plus the result times the relative error of the lower one.

use std::ops::Range;

use gputest_runtime::ScalarType;

use crate::bound::format::{least, most};
use crate::bound::{Arithmetic, DotProduct, Estimate, accuracy};
use crate::conformance::call::Call;
use crate::conformance::definitions::alibi;
use crate::conformance::definitions::dot_rows::{dot_rows, magnitudes};
use crate::conformance::expected::{Expected, ExpectedValues};
use crate::conformance::operation::Operation;
use crate::tensor::{HostTensor, for_each_part};

/// The queries that are taken at a time.
const PANEL_QUERIES: usize = 32;

/// Kernels raise their running maximum by up to this, to keep f16 sums from overflowing.
pub const HEADROOM: f64 = 3.0;

/// What all the heads of a call share.
struct Attention<'a> {
    call: &'a Call<HostTensor>,
    arithmetic: Arithmetic,
    scale: Estimate,
    softcap: Option<Estimate>,
    slopes: Vec<Estimate>,
    sinks: Option<Vec<f64>>,
    logit_product: DotProduct,
}

/// One head of K and V.
struct Cache {
    keys: Vec<f64>,
    key_magnitudes: Vec<f64>,
    /// V transposed, so that a row holds one column of every value.
    columns: Vec<f64>,
    column_magnitudes: Vec<f64>,
    value_product: DotProduct,
}

/// Some queries of one head, and their results.
struct Panel {
    queries: Range<usize>,
    head: usize,
    batch: usize,
    results: Vec<f64>,
    errors: Vec<f64>,
}

/// How far off the results of one query may be, beside the errors of its terms.
struct QueryError {
    relative: f64,
    absolute: f64,
}

pub fn expect(call: &Call<HostTensor>, arithmetic: Arithmetic) -> Expected {
    let attention = Attention::new(call, arithmetic);
    let [key_size, keys, cache_heads, batches] = call.input("k").shape;
    let [value_size, heads, queries, _] = call.output.shape;
    let group = heads / cache_heads;
    let mut expected = ExpectedValues::new(&call.output, false);
    for batch in 0..batches {
        for cache_head in 0..cache_heads {
            let cache = attention.cache(cache_head, batch);
            let mut panels = Vec::new();
            for head in cache_head * group..(cache_head + 1) * group {
                panels.extend((0..queries).step_by(PANEL_QUERIES).map(|first| Panel {
                    queries: first..queries.min(first + PANEL_QUERIES),
                    head,
                    batch,
                    results: Vec::new(),
                    errors: Vec::new(),
                }));
            }
            let steps = queries.min(PANEL_QUERIES) * keys * (key_size + value_size) / 4;
            for_each_part(&mut panels, steps, |panel| attention.attend(&cache, panel));
            for panel in panels {
                for (number, query) in panel.queries.enumerate() {
                    let mut row = expected.row([0, panel.head, query, batch]);
                    for column in 0..value_size {
                        let index = number * value_size + column;
                        row.set_within(column, panel.results[index], panel.errors[index]);
                    }
                }
            }
        }
    }
    Expected::Values(expected)
}

/// Some `rows` of one matrix of a tensor.
fn read_rows(tensor: &HostTensor, rows: Range<usize>, plane: usize, batch: usize) -> Vec<f64> {
    let width = tensor.shape[0];
    let mut values = vec![0.0; rows.len() * width];
    for (row, values) in rows.zip(values.chunks_mut(width)) {
        tensor.read_row([0, row, plane, batch], values);
    }
    values
}

impl<'a> Attention<'a> {
    fn new(call: &'a Call<HostTensor>, arithmetic: Arithmetic) -> Self {
        let Operation::FlashAttention {
            scale,
            max_bias,
            softcap,
            ..
        } = call.operation
        else {
            unreachable!("these keys make only that operation");
        };
        let k = call.input("k");
        let types = [ScalarType::F32, k.element.decoded_scalar()];
        let zeros_in = |query: &[f64]| query.iter().filter(|&&x| x == 0.0).count();
        let queries = call.input("q").values();
        let fewest_zeros = queries.chunks(k.shape[0]).map(zeros_in).min();
        Self {
            call,
            arithmetic,
            scale: arithmetic.load(scale.into()),
            softcap: (softcap != 0.0).then(|| arithmetic.load(softcap.into())),
            slopes: alibi::slopes(arithmetic, call.output.shape[1], max_bias),
            sinks: call.optional_input("sinks").map(HostTensor::values),
            logit_product: arithmetic.dot_product(k.shape[0], fewest_zeros.unwrap_or(0), types),
        }
    }

    fn cache(&self, head: usize, batch: usize) -> Cache {
        let v = self.call.input("v");
        let [width, count, ..] = v.shape;
        let keys = read_rows(self.call.input("k"), 0..count, head, batch);
        let values = read_rows(v, 0..count, head, batch);
        let mut columns = Vec::with_capacity(values.len());
        let mut fewest_zeros = count;
        for column in 0..width {
            columns.extend(values[column..].iter().step_by(width));
            let zeros = columns[column * count..]
                .iter()
                .filter(|&&value| value == 0.0);
            fewest_zeros = fewest_zeros.min(zeros.count());
        }
        let types = [ScalarType::F32, v.element.decoded_scalar()];
        Cache {
            key_magnitudes: magnitudes(keys.clone()),
            keys,
            column_magnitudes: magnitudes(columns.clone()),
            columns,
            value_product: self.arithmetic.dot_product(count, fewest_zeros, types),
        }
    }

    fn attend(&self, cache: &Cache, panel: &mut Panel) {
        let [key_size, keys, ..] = self.call.input("k").shape;
        let mut queries = read_rows(
            self.call.input("q"),
            panel.queries.clone(),
            panel.head,
            panel.batch,
        );
        // These two hold the dot products and their errors, and then the weights and theirs.
        let mut weights = dot_rows(&queries, &cache.keys, key_size);
        for query in queries.chunks_mut(key_size) {
            self.logit_product.replace_with_errors(query);
        }
        let mut errors = dot_rows(&queries, &cache.key_magnitudes, key_size);

        let mut biases = vec![0.0; keys];
        let mut query_errors = Vec::new();
        let rows = weights.chunks_mut(keys).zip(errors.chunks_mut(keys));
        for (query, (weights, errors)) in panel.queries.clone().zip(rows) {
            if let Some(mask) = self.call.optional_input("mask") {
                let [_, _, heads, batches] = mask.shape;
                mask.read_row(
                    [0, query, panel.head % heads, panel.batch % batches],
                    &mut biases,
                );
            }
            self.to_logits(panel.head, &biases, weights, errors);
            query_errors.push(self.to_weights(cache, panel.head, weights, errors));
        }

        panel.results = dot_rows(&weights, &cache.columns, keys);
        panel.errors = dot_rows(&errors, &cache.column_magnitudes, keys);
        let value_size = self.call.output.shape[0];
        for (index, error) in panel.errors.iter_mut().enumerate() {
            let QueryError { relative, absolute } = query_errors[index / value_size];
            *error += (panel.results[index].abs() + *error) * relative + absolute;
        }
    }

    /// Replaces one query's dot products, and their errors, with its logits and theirs.
    fn to_logits(&self, head: usize, biases: &[f64], values: &mut [f64], errors: &mut [f64]) {
        for ((value, error), &bias) in values.iter_mut().zip(errors).zip(biases) {
            if bias == f64::NEG_INFINITY {
                *value = bias;
                continue;
            }
            let mut logit = self.arithmetic.exact(*value);
            // A query of zeros has products that are exactly zero.
            if *error > 0.0 {
                logit.error = *error + self.logit_product.flushing;
                logit = logit * self.scale;
                if let Some(softcap) = self.softcap {
                    logit = softcap * (logit / softcap).tanh();
                }
            }
            if bias != 0.0 {
                logit = logit + self.slopes[head] * self.arithmetic.load(bias);
            }
            *value = logit.value;
            *error = logit.error;
        }
    }

    /// Replaces one query's logits with its weights, and their errors with those of its terms for a
    /// value of 1.
    fn to_weights(
        &self,
        cache: &Cache,
        head: usize,
        values: &mut [f64],
        errors: &mut [f64],
    ) -> QueryError {
        let arithmetic = self.arithmetic;
        let epsilon = arithmetic.format.epsilon;
        let factors = arithmetic.factor_format();
        // An online softmax rescales its sums at each new maximum, for a sink, and to join splits.
        let mut rescales = 2.0;
        let mut peak = f64::NEG_INFINITY;
        for &logit in values.iter() {
            if logit > peak {
                peak = logit;
                rescales += 1.0;
            }
        }
        let sink = self
            .sinks
            .as_ref()
            .map_or(f64::NEG_INFINITY, |sinks| sinks[head]);
        peak = most(peak, sink);
        // The exponents of a term and of its rescales add up to its distance from the peak.
        let rescaling = rescales * (accuracy::exp_ulps(arithmetic.format, 0.0) + 1.0) * epsilon;
        let exponential = |logit: f64, error: f64| {
            if logit == f64::NEG_INFINITY {
                return (0.0, 0.0);
            }
            let distance = peak - logit + HEADROOM;
            let ulps = accuracy::exp_ulps(arithmetic.format, distance) + distance;
            let value = (logit - peak).exp();
            let flushing = least(value, factors.least_normal * HEADROOM.exp());
            (
                value,
                value * (error + ulps * epsilon + rescaling).exp_m1() + flushing,
            )
        };

        let (mut total, mut total_error) = exponential(sink, 0.0);
        let mut hidden = 0;
        for (value, error) in values.iter_mut().zip(errors.iter_mut()) {
            (*value, *error) = exponential(*value, *error);
            total += *value;
            total_error += *error;
            hidden += usize::from(*value == 0.0);
        }
        if total == 0.0 {
            return QueryError {
                relative: 0.0,
                absolute: 0.0,
            };
        }
        // Each rescale rounds its factor and its product in the accumulator's format.
        let share = cache.value_product.share + 2.0 * rescales * arithmetic.shortest().epsilon;
        for (value, error) in values.iter_mut().zip(errors.iter_mut()) {
            *value /= total;
            *error = *error / total * (1.0 + share) + *value * share;
        }
        // The weights may be added after they were narrowed, and then divided by or inverted.
        let additions = arithmetic.additions(values.len() + 1, hidden);
        let sum_format = arithmetic.weight_sum_format();
        let mut summing = sum_format.scalar.rounding_error(additions) + factors.epsilon;
        if sum_format != arithmetic.format {
            // Each weight is rounded on its way there, and each rescale rounds a factor and a product.
            summing += (1.0 + 2.0 * rescales) * sum_format.epsilon;
        }
        let dividing = (accuracy::DIVISION_ULPS + 1.0) * arithmetic.shortest().epsilon;
        QueryError {
            relative: total_error / total + summing + dividing,
            absolute: (cache.value_product.flushing * HEADROOM.exp()) / total
                + arithmetic.shortest().least_normal,
        }
    }
}
