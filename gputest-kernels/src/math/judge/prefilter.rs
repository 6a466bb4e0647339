//! The inner loop of a sweep. It passes the results that are clearly right and are not the worst
//! so far, which leaves only a few to be judged in full.

use super::acceptance::{Freedoms, ResultError, accepts};
use crate::bound::interval::Interval;
use crate::math::word::Word;

/// A prefilter takes the bits of the first of some consecutive inputs, and their results.
pub type Prefilter<'a> = Box<dyn Fn(u32, &[u32], &mut Filtered) + Sync + 'a>;

/// This is what a prefilter found. Its rows count from the first one that it was given.
#[derive(Default)]
pub struct Filtered {
    /// These rows may be wrong. They are in ascending order.
    pub undecided: Vec<usize>,
    pub unconstrained: u64,
    pub ulps: LargestError,
    pub absolute: LargestError,
}

/// This is the largest error so far.
#[derive(Clone, Copy, Default)]
pub struct LargestError {
    pub size: f64,
    /// There is no row while the size is still the one that the prefilter started with.
    pub row: Option<usize>,
}

/// Makes the prefilter for a function of one argument and `M` results.
///
/// `surely_allowed` must be unconstrained only where the oracle is. Elsewhere it may give any part
/// of the oracle's interval, and must give none where that is unconstrained.
pub fn prefilter<'a, const M: usize>(
    argument_type: Word,
    result_types: [Word; M],
    freedoms: Freedoms,
    surely_allowed: impl Fn(f64) -> [Interval; M] + Sync + 'a,
) -> Prefilter<'a> {
    // This loop runs 2^32 times. It is generic so that `surely_allowed` is inlined into it, and
    // the box costs only one indirect call for many rows.
    Box::new(move |first_bits, results, filtered| {
        let mut unconstrained = 0;
        let (rows, _) = results.as_chunks::<M>();
        for (row, results) in rows.iter().enumerate() {
            let argument = argument_type.decode(first_bits.wrapping_add(row as u32));
            let intervals = surely_allowed(argument);
            let mut all_free = true;
            for index in 0..M {
                let allowed = &intervals[index];
                if allowed.is_free() {
                    continue;
                }
                all_free = false;
                let result_type = result_types[index];
                let found = result_type.decode(results[index]);
                // An argument that may be flushed has rules of its own, which the full check knows.
                let flushable = freedoms.flushing && argument_type.is_flushable(argument);
                if flushable || !accepts(allowed, result_type, found, freedoms.either_zero) {
                    filtered.add_undecided(row);
                } else if found != allowed.exact {
                    // Multiplying by the ULP keeps a division out of the loop.
                    let error = (found - allowed.exact).abs();
                    if error > filtered.ulps.size * allowed.format.ulp(allowed.exact)
                        || (error > filtered.absolute.size && allowed.exact.abs() <= 1.0)
                    {
                        filtered.update_largest_errors(row, *allowed, found);
                    }
                }
            }
            unconstrained += u64::from(all_free);
        }
        filtered.unconstrained = unconstrained;
    })
}

impl Filtered {
    /// Returns the rows that must be judged in full, in ascending order and once each.
    pub fn into_rows_to_judge(self) -> Vec<usize> {
        let mut rows = self.undecided;
        // The report quotes the rows with the largest errors, so it needs their details.
        for largest in [self.ulps, self.absolute] {
            if let Some(row) = largest.row
                && let Err(position) = rows.binary_search(&row)
            {
                rows.insert(position, row);
            }
        }
        rows
    }

    #[cold]
    #[inline(never)]
    fn add_undecided(&mut self, row: usize) {
        // A row with several results can come here several times.
        if self.undecided.last() != Some(&row) {
            self.undecided.push(row);
        }
    }

    #[cold]
    #[inline(never)]
    fn update_largest_errors(&mut self, row: usize, allowed: Interval, found: f64) {
        let error = ResultError::measure(&allowed, found);
        if error.ulps > self.ulps.size {
            self.ulps = LargestError {
                size: error.ulps,
                row: Some(row),
            };
        }
        if error.absolute > self.absolute.size {
            self.absolute = LargestError {
                size: error.absolute,
                row: Some(row),
            };
        }
    }
}
