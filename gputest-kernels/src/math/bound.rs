//! What a user's function may give. Nothing here is generic, so that the loop of a sweep is
//! compiled at this crate's optimisation level.

use super::format::{least, most};
use super::interval::Interval;
use super::judge::screen::screen;
use super::judge::shader::{Call, NAMES};
use super::judge::{Freedoms, Subject};
use super::scalar::Scalar;

/// A function of one row of arguments.
pub type OfRow<'a, A, R> = Box<dyn Fn(&[A]) -> R + Sync + 'a>;

/// A reference, and how far from it a result may lie.
pub struct Bound<'a> {
    pub takes: Vec<Scalar>,
    pub gives: Scalar,
    pub reference: OfRow<'a, f64, f64>,
    pub domain: Option<OfRow<'a, f64, bool>>,
    pub formula: Option<OfRow<'a, Interval, Interval>>,
    pub ulps: f64,
    pub absolute: f64,
    pub relative: f64,
    pub exact_edges: bool,
    pub flushing: bool,
}

impl<'a> Bound<'a> {
    /// No error, but WGSL's freedoms.
    pub fn new(float: Scalar, arguments: usize, reference: OfRow<'a, f64, f64>) -> Self {
        Self {
            takes: vec![float; arguments],
            gives: float,
            reference,
            domain: None,
            formula: None,
            ulps: 0.0,
            absolute: 0.0,
            relative: 0.0,
            exact_edges: false,
            flushing: true,
        }
    }

    /// Holds `call` to this bound.
    pub fn subject(&self, call: Call) -> Subject<'_> {
        let freedoms = Freedoms {
            either_zero: !self.exact_edges,
            flushing: self.flushing,
        };
        let screen = screen(self.takes[0], [self.gives], freedoms, |x| {
            [self.allowed(&[x])]
        });
        let oracle = |row: &[f64], out: &mut [Interval]| out[0] = self.allowed(row);
        Subject {
            freedoms,
            screen: Some(screen),
            ..Subject::new(call, oracle)
        }
    }

    #[inline(always)]
    fn allowed(&self, row: &[f64]) -> Interval {
        if !(self.exact_edges || row.iter().all(|x| x.is_finite()))
            || self.domain.as_ref().is_some_and(|inside| !inside(row))
        {
            return Interval::loaded(self.gives, f64::NAN);
        }
        match self.flushing && row.iter().any(|&x| self.gives.is_flushable(x)) {
            true => self.flushed_or_not(row),
            false => self.about(row),
        }
    }

    /// Each subnormal argument may be flushed or kept, on its own.
    #[cold]
    fn flushed_or_not(&self, row: &[f64]) -> Interval {
        let mut allowed = self.about(row);
        for set in 1..1usize << row.len() {
            let mut flushed = [0.0; NAMES.len()];
            for (at, &x) in row.iter().enumerate() {
                flushed[at] = if set >> at & 1 == 1 && self.gives.is_flushable(x) {
                    0.0 * x
                } else {
                    x
                };
            }
            let other = self.about(&flushed[..row.len()]);
            // No interval holds both a NaN and numbers.
            if other.low.is_nan() != allowed.low.is_nan() {
                return allowed.free();
            }
            allowed = allowed.or(other);
        }
        allowed
    }

    /// What is allowed if the arguments are taken as they are.
    #[inline(always)]
    fn about(&self, row: &[f64]) -> Interval {
        let (format, exact) = (self.gives.format(), (self.reference)(row));
        let point = Interval::point(format, exact);
        if !exact.is_finite() {
            return if self.exact_edges {
                point
            } else {
                point.free()
            };
        }
        let base = self.formula.as_ref().map_or(point, |formula| {
            let mut arguments = [point; NAMES.len()];
            for (at, &x) in row.iter().enumerate() {
                arguments[at] = Interval::loaded(self.takes[at], x);
            }
            formula(&arguments[..row.len()])
        });
        if base.is_free() {
            return base;
        }
        let error = self.absolute + self.relative * exact.abs() + self.ulps * format.ulp(exact);
        let nearest = self.gives.decode(self.gives.encode(exact));
        let (low, high) = (base.low - error, base.high + error);
        if self.formula.is_some() {
            let reaches = |x: f64| low <= x && x <= high;
            let flushed = self.flushing && self.gives.is_flushable(nearest) && reaches(0.0);
            if !(reaches(exact) || reaches(nearest) || flushed) {
                refuse_formula(row, exact, low, high);
            }
            if base.ends_only && error == 0.0 && base.contains(nearest) {
                return Interval {
                    exact,
                    format,
                    ..base
                };
            }
        }
        let (low, high) = (least(low, nearest), most(high, nearest));
        if low < -format.max || high > format.max {
            // An infinity counts as the first value past the largest.
            let limit = format.max + format.ulp(format.max);
            let end = |x: f64| {
                if x.abs() >= limit {
                    f64::INFINITY.copysign(x)
                } else {
                    x
                }
            };
            let overflowing = point.spanning(exact, end(low), end(high));
            return if self.exact_edges {
                overflowing
            } else {
                point.free()
            };
        }
        let allowed = point.spanning(exact, low, high);
        if self.flushing {
            allowed.settled()
        } else {
            allowed
        }
    }
}

/// No result could show that a function is near its reference, if its formula is not.
#[cold]
fn refuse_formula(row: &[f64], exact: f64, low: f64, high: f64) -> ! {
    panic!(
        "the formula is not the reference: at {row:?} the reference is {exact:?}, but the formula \
         and the bound allow {low:?} to {high:?}\n  \
         help: correct one of them, or allow an approximation's error with `ulps`, `absolute` or \
         `relative`"
    );
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::format::power_of_two as two;

    fn of(reference: fn(f64) -> f64) -> Bound<'static> {
        Bound::new(Scalar::F32, 1, Box::new(move |row| reference(row[0])))
    }

    fn ends(bound: &Bound<'_>, x: f64) -> Option<(f64, f64)> {
        bound.allowed(&[x]).range().map(|range| range.into_inner())
    }

    #[test]
    fn the_parts_add_up_and_the_nearest_value_passes() {
        let all = Bound {
            ulps: 2.0,
            absolute: 0.5,
            relative: 0.25,
            ..of(|x| x)
        };
        assert_eq!(ends(&all, 3.0), Some((1.75 - two(-21), 4.25 + two(-21))));
        assert_eq!(
            ends(&of(|x| x / 3.0), 1.0),
            Some((1.0 / 3.0, (1f32 / 3.0).into()))
        );
    }

    fn halving(absolute: f64) -> Bound<'static> {
        Bound {
            formula: Some(Box::new(|x| x[0] * 0.5)),
            absolute,
            ..of(|x| x)
        }
    }

    #[test]
    fn a_formula_may_miss_the_reference_by_the_rest_of_the_bound() {
        assert_eq!(ends(&halving(1.0), 2.0), Some((0.0, 2.0)));
    }

    #[test]
    #[should_panic(expected = "the formula is not the reference")]
    fn a_formula_that_misses_the_reference_is_refused() {
        ends(&halving(0.99), 2.0);
    }

    #[test]
    fn an_inherited_clamp_has_nothing_between_its_two_answers() {
        let clamp = |x: &[Interval]| x[0].clamp(Interval::of(4f32), Interval::of(1f32));
        let allowed = Bound {
            formula: Some(Box::new(clamp)),
            ..of(|_| 1.0)
        }
        .allowed(&[9.0]);
        assert_eq!(
            [1.0, 2.5, 4.0].map(|x| allowed.contains(x)),
            [true, false, true]
        );
    }

    #[test]
    fn overflow_is_unconstrained_unless_edges_are_exact() {
        let (max, infinity) = (f64::from(f32::MAX), f64::INFINITY);
        let exact = |reference| Bound {
            exact_edges: true,
            ulps: 1.0,
            ..of(reference)
        };
        assert_eq!(ends(&of(f64::exp), 100.0), None);
        assert_eq!(ends(&of(f64::atan), infinity), None);
        assert_eq!(ends(&exact(f64::exp), 100.0), Some((infinity, infinity)));
        assert_eq!(ends(&exact(|x| x), max), Some((max - two(104), infinity)));
    }

    #[test]
    fn a_subnormal_argument_may_count_as_zero_unless_that_is_forbidden() {
        let scale: fn(f64) -> f64 = |x| x * two(140);
        assert_eq!(ends(&of(scale), two(-140)), Some((0.0, 1.0)));
        assert_eq!(
            ends(
                &Bound {
                    flushing: false,
                    ..of(scale)
                },
                two(-140)
            ),
            Some((1.0, 1.0))
        );
        assert_eq!(ends(&of(f64::ln), two(-140)), None);
    }
}
