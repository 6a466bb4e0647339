//! Judging long sums, in which a bound on rounding can be wider than a term.
//!
//! The first round has reals, which show lost precision. The later ones have whole numbers, whose
//! sum is exact in any order, and so shows one dropped term. Where an accumulator is too short for
//! a whole row of either kind, all terms outside a window are zero. Rows take different windows, and
//! there are enough rounds for every term to be in one.

use std::ops::Range;

use crate::bound::Arithmetic;
use crate::tensor::Layout;

/// The most times that one case runs its kernel.
pub const MOST_ROUNDS: usize = 257;

/// The most elements of all [`Turns`] together, which take seconds to judge.
const MOST_IN_TURNS: usize = 1 << 26;

/// The rounds for `rows` sums of so many `terms` each.
#[derive(Clone, Copy, Debug)]
pub struct Rounds {
    terms: usize,
    rows: usize,
    real_window: usize,
    whole_window: usize,
}

impl Rounds {
    /// A term is added so many times as there are `copies`, and is at most `largest` if it is whole.
    pub fn new(
        arithmetic: Arithmetic,
        terms: usize,
        rows: usize,
        copies: usize,
        largest: usize,
    ) -> Self {
        let room = arithmetic.shortest().last_whole() as usize;
        Self {
            terms,
            rows,
            real_window: (most_real_terms(arithmetic) / copies).max(1),
            // A power of two lines up with the blocks of quantized activations.
            whole_window: (room / largest / copies)
                .checked_ilog2()
                .map_or(0, |log| 1 << log),
        }
    }

    /// How many rounds there are, or `None` if not even one whole term fits.
    pub fn count(&self) -> Option<usize> {
        if self.whole_window == 0 {
            return None;
        }
        Some(1 + self.terms.div_ceil(self.whole_window).div_ceil(self.rows))
    }

    /// The most terms of a row that are not zero in the round of reals.
    pub fn real_terms(&self) -> usize {
        self.terms.min(self.real_window)
    }

    /// The terms of a `row` that are not zero in this `round`.
    pub fn window(&self, round: usize, row: usize) -> Range<usize> {
        let (len, turn) = match round {
            0 => (self.real_window, row),
            _ => (self.whole_window, (round - 1) * self.rows + row),
        };
        let start = turn % self.terms.div_ceil(len) * len;
        start..self.terms.min(start + len)
    }
}

/// The later rounds of an op that divides each row by a sum over it. A row then has few enough terms,
/// all of about one size, for each to be missed if it is dropped. Rows take turns at the columns.
#[derive(Clone, Copy, Debug)]
pub struct Turns {
    /// The distance between the terms of a row.
    step: usize,
    x: Layout,
}

impl Turns {
    /// Each row of `x` has at most so many `terms`.
    pub fn new(x: &Layout, terms: usize) -> Self {
        Self {
            step: x.shape[0].div_ceil(terms),
            x: *x,
        }
    }

    /// How many rounds there are, with the first. It is `None` if the sum of a whole row, in
    /// that one, has no useful bound.
    pub fn rounds(&self, arithmetic: Arithmetic) -> Option<usize> {
        if arithmetic.additions(self.x.shape[0], 0) > most_real_terms(arithmetic) {
            return None;
        }
        let for_every_column = self.step.div_ceil(self.x.row_count());
        let affordable = MOST_IN_TURNS.div_ceil(self.x.len());
        Some((1 + for_every_column.min(affordable)).min(MOST_ROUNDS))
    }

    /// The terms of the `row` with this `number`, in a `round` after the first.
    pub fn terms<'a>(
        &self,
        round: usize,
        number: usize,
        row: &'a mut [f64],
    ) -> impl ExactSizeIterator<Item = &'a mut f64> + use<'a> {
        let turn = ((round - 1) * self.x.row_count() + number) % self.step;
        row.iter_mut().rev().skip(turn).step_by(self.step)
    }
}

/// The most reals whose sum, in any order, is sure to be off by only an eighth of their magnitude.
pub fn most_real_terms(arithmetic: Arithmetic) -> usize {
    (0.125 / arithmetic.accumulator.epsilon) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_term_is_whole_in_some_round_and_no_sum_is_too_long() {
        for (arithmetic, count) in [(Arithmetic::F32, 2), (Arithmetic::F16, 4)] {
            let rounds = Rounds::new(arithmetic, 1000, 3, 1, 16);
            assert_eq!(rounds.count(), Some(count));
            let mut is_covered = [false; 1000];
            for round in 1..count {
                for row in 0..3 {
                    let window = rounds.window(round, row);
                    assert!(16.0 * window.len() as f64 <= arithmetic.format.last_whole());
                    is_covered[window].fill(true);
                }
            }
            assert_eq!(is_covered, [true; 1000]);
        }
    }
}
