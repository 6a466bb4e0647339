//! The ways in which the inputs could make each result as a sum of terms.

use crate::diagnose::Input;
use crate::diagnose::observations::Observations;

/// The largest batch of matrix products that is recognised.
const MOST_BATCHES: usize = 16;

/// Where one factor of each term lies in an input.
#[derive(Clone, Copy)]
pub(super) struct Factor<'a> {
    pub input: &'a Input<'a>,
    /// A result's terms lie on the line `index / results_per_line % lines` of their batch.
    results_per_line: usize,
    pub lines: usize,
    pub line_stride: usize,
    pub term_stride: usize,
    pub batch_stride: usize,
    /// After how many terms the reading starts over, which in a right sum is never.
    pub wrap: usize,
}

impl<'a> Factor<'a> {
    /// The factor whose lines are the rows of `input`, and the one whose lines are its columns.
    fn both_ways(
        input: &'a Input<'a>,
        results_per_line: usize,
        lines: usize,
        len: usize,
    ) -> [Self; 2] {
        let by_rows = Self {
            input,
            results_per_line,
            lines,
            line_stride: len,
            term_stride: 1,
            batch_stride: lines * len,
            wrap: usize::MAX,
        };
        [by_rows, by_rows.transposed(len)]
    }

    /// The same input with its rows and columns swapped, for sums of `len` terms.
    pub fn transposed(self, len: usize) -> Self {
        if self.term_stride == 1 {
            Self {
                line_stride: 1,
                term_stride: self.lines,
                ..self
            }
        } else {
            Self {
                line_stride: len,
                term_stride: 1,
                ..self
            }
        }
    }

    /// The factor of one term.
    fn get(&self, batch: usize, index: usize, term: usize) -> f64 {
        let line = index / self.results_per_line % self.lines;
        let line_start = batch * self.batch_stride + line * self.line_stride;
        let place = line_start + term % self.wrap * self.term_stride;
        // Most devices read zero past the end of a buffer.
        if place >= self.input.values.len() {
            return 0.0;
        }
        self.input.values.get(place)
    }
}

/// A sum over one input, or over the products of two.
#[derive(Clone)]
pub(super) struct Sum<'a> {
    pub factors: Vec<Factor<'a>>,
    /// How many terms each result has.
    pub len: usize,
    results_per_batch: usize,
    /// What the sum is multiplied by, as `1 / len` is for a mean.
    pub scale: f64,
}

impl<'a> Sum<'a> {
    /// Every way in which the lengths of the inputs let them make that of the result.
    pub fn all(seen: &Observations<'a>) -> Vec<Self> {
        let mut sums = Vec::new();
        for (position, &left) in seen.inputs.iter().enumerate() {
            sums.extend(Self::along_lines(&[left], seen.len()));
            for &right in &seen.inputs[position..] {
                sums.extend(Self::along_lines(&[left, right], seen.len()));
            }
            for &right in &seen.inputs {
                for batches in 1..=MOST_BATCHES {
                    sums.extend(Self::matrix_products(left, right, batches, seen.len()));
                }
            }
        }
        sums.retain(|sum| sum.len >= 2);
        sums
    }

    /// The sums along the rows, and down the columns, of inputs that have one shape.
    fn along_lines(inputs: &[&'a Input<'a>], results: usize) -> Vec<Self> {
        let len = inputs[0].values.len() / results;
        let mut sums = Vec::new();
        if inputs
            .iter()
            .any(|input| input.values.len() != len * results)
        {
            return sums;
        }
        for way in 0..ways_to_read(results) {
            let factor = |input| Factor::both_ways(input, 1, results, len)[way];
            sums.push(Self {
                factors: inputs.iter().copied().map(factor).collect(),
                len,
                results_per_batch: results,
                scale: 1.0,
            });
        }
        sums
    }

    /// The products of `batches` matrices of m by k with as many of k by n, in each layout.
    fn matrix_products(
        left: &'a Input<'a>,
        right: &'a Input<'a>,
        batches: usize,
        results: usize,
    ) -> Vec<Self> {
        let left_len = left.values.len();
        let right_len = right.values.len();
        let k = (left_len.saturating_mul(right_len) / (results * batches))
            .isqrt()
            .max(1);
        let m = left_len / (batches * k);
        let n = right_len / (batches * k);
        let mut sums = Vec::new();
        let lengths_fit = batches * m * k == left_len
            && batches * k * n == right_len
            && batches * m * n == results;
        // A product with one result is a sum along a line, which is listed already.
        if !lengths_fit || m * n == 1 {
            return sums;
        }
        for &left in &Factor::both_ways(left, n, m, k)[..ways_to_read(m)] {
            for &right in &Factor::both_ways(right, 1, n, k)[..ways_to_read(n)] {
                sums.push(Self {
                    factors: vec![left, right],
                    len: k,
                    results_per_batch: m * n,
                    scale: 1.0,
                });
            }
        }
        sums
    }

    /// One term of the result at `index`, with `round` applied to each factor.
    pub fn rounded_term(&self, index: usize, term: usize, round: impl Fn(f64) -> f64) -> f64 {
        let batch = index / self.results_per_batch;
        let mut product = self.scale;
        for factor in &self.factors {
            product *= round(factor.get(batch, index, term));
        }
        product
    }

    pub fn term(&self, index: usize, term: usize) -> f64 {
        self.rounded_term(index, term, |value| value)
    }

    pub fn total(&self, index: usize) -> f64 {
        (0..self.len).map(|term| self.term(index, term)).sum()
    }

    pub fn is_batched(&self, results: usize) -> bool {
        self.results_per_batch < results
    }
}

/// A single line reads the same by rows and by columns.
fn ways_to_read(lines: usize) -> usize {
    lines.min(2)
}
