//! Judging long sums, in which a bound on rounding can be wider than a term.
//!
//! The first round has reals, which show lost precision. The later ones have whole numbers, whose
//! sum is exact in any order, and so shows one dropped term. Where an accumulator is too short for
//! a whole row of either kind, all terms outside a window are zero. Rows take different windows, and
//! there are enough rounds for every term to be in one.

use std::ops::Range;

use crate::bound::Arithmetic;

/// The most times that one case runs its kernel.
pub const MOST_ROUNDS: usize = 257;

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

    /// How many rounds there are, or `usize::MAX` if not even one whole term fits.
    pub fn count(&self) -> usize {
        if self.whole_window == 0 {
            return usize::MAX;
        }
        1 + self.terms.div_ceil(self.whole_window).div_ceil(self.rows)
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
            assert_eq!(rounds.count(), count);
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
