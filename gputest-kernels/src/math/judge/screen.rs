//! The inner loop of a sweep: passes the results that are plainly right and set no record, and
//! leaves the few others to the tally.

use super::verdict::{Freedoms, accepts, errors};
use crate::math::interval::Interval;
use crate::math::scalar::Scalar;

/// Sifts the results of consecutive inputs, from the one whose bits are given.
pub type Screen<'a> = Box<dyn Fn(u32, &[u32], &mut Sifted) + Sync + 'a>;

/// What is left of a run of rows.
#[derive(Default)]
pub struct Sifted {
    /// The rows that may be wrong, by their place in the run.
    pub doubtful: Vec<usize>,
    pub unconstrained: u64,
    pub ulps: Record,
    pub absolute: Record,
}

/// The error to beat, and the row that did, if any.
#[derive(Clone, Copy, Default)]
pub struct Record {
    pub size: f64,
    pub row: Option<usize>,
}

/// `surely_allowed` must be unconstrained only where the oracle is. Elsewhere it may give any part
/// of the oracle's interval, and must give none where that is unconstrained.
pub fn screen<'a, const M: usize>(
    takes: Scalar,
    gives: [Scalar; M],
    freedoms: Freedoms,
    surely_allowed: impl Fn(f64) -> [Interval; M] + Sync + 'a,
) -> Screen<'a> {
    Box::new(move |first, results, sifted| {
        let mut unconstrained = 0;
        for (row, results) in results.as_chunks::<M>().0.iter().enumerate() {
            let x = takes.decode(first.wrapping_add(row as u32));
            let allowed = surely_allowed(x);
            let mut free = true;
            for word in 0..M {
                let (allowed, scalar) = (&allowed[word], gives[word]);
                if allowed.is_free() {
                    continue;
                }
                free = false;
                let found = scalar.decode(results[word]);
                let flushable = freedoms.flushing && takes.is_flushable(x);
                if flushable || !accepts(allowed, scalar, found, freedoms.either_zero) {
                    sifted.doubt(row);
                } else if found != allowed.exact {
                    let error = (found - allowed.exact).abs();
                    if error > sifted.ulps.size * allowed.format.ulp(allowed.exact)
                        || (error > sifted.absolute.size && allowed.exact.abs() <= 1.0)
                    {
                        sifted.weigh(row, *allowed, found);
                    }
                }
            }
            unconstrained += u64::from(free);
        }
        sifted.unconstrained = unconstrained;
    })
}

impl Sifted {
    #[cold]
    #[inline(never)]
    fn doubt(&mut self, row: usize) {
        if self.doubtful.last() != Some(&row) {
            self.doubtful.push(row);
        }
    }

    #[cold]
    #[inline(never)]
    fn weigh(&mut self, row: usize, allowed: Interval, found: f64) {
        let [ulps, absolute] = errors(&allowed, found);
        if ulps > self.ulps.size {
            self.ulps = Record {
                size: ulps,
                row: Some(row),
            };
        }
        if absolute > self.absolute.size {
            self.absolute = Record {
                size: absolute,
                row: Some(row),
            };
        }
    }
}
