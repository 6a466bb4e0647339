//! What a user's function may give. Nothing here is generic, so that the loop of a sweep is
//! compiled at this crate's optimisation level.

use super::format::{Scalar, least, most};
use super::interval::Interval;
use super::judge::screen::screen;
use super::judge::shader::{Call, NAMES};
use super::judge::{Freedoms, Subject};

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
        let freedoms = Freedoms { either_zero: !self.exact_edges, flushing: self.flushing };
        let screen = screen(self.takes[0], [self.gives], freedoms, |x| [self.allowed(&[x])]);
        let oracle = |row: &[f64], out: &mut [Interval]| out[0] = self.allowed(row);
        Subject { freedoms, screen: Some(screen), ..Subject::new(call, oracle) }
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
                flushed[at] =
                    if set >> at & 1 == 1 && self.gives.is_flushable(x) { 0.0 * x } else { x };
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
        let point = Interval { exact, low: exact, high: exact, format };
        if !exact.is_finite() {
            return if self.exact_edges { point } else { point.free() };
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
        let (low, high) = (least(base.low - error, nearest), most(base.high + error, nearest));
        if low < -format.max || high > format.max {
            // An infinity counts as the first value past the largest.
            let limit = format.max + format.ulp(format.max);
            let end = |x: f64| if x.abs() >= limit { f64::INFINITY.copysign(x) } else { x };
            let overflowing = point.spanning(exact, end(low), end(high));
            return if self.exact_edges { overflowing } else { point.free() };
        }
        let allowed = point.spanning(exact, low, high);
        if self.flushing { allowed.settled() } else { allowed }
    }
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
        let all = Bound { ulps: 2.0, absolute: 0.5, relative: 0.25, ..of(|x| x) };
        assert_eq!(ends(&all, 3.0), Some((1.75 - two(-21), 4.25 + two(-21))));
        assert_eq!(ends(&of(|x| x / 3.0), 1.0), Some((1.0 / 3.0, (1f32 / 3.0).into())));
    }

    #[test]
    fn overflow_is_unconstrained_unless_edges_are_exact() {
        let (max, infinity) = (f64::from(f32::MAX), f64::INFINITY);
        let exact = |reference| Bound { exact_edges: true, ulps: 1.0, ..of(reference) };
        assert_eq!(ends(&of(f64::exp), 100.0), None);
        assert_eq!(ends(&of(f64::atan), infinity), None);
        assert_eq!(ends(&exact(f64::exp), 100.0), Some((infinity, infinity)));
        assert_eq!(ends(&exact(|x| x), max), Some((max - two(104), infinity)));
    }

    #[test]
    fn a_subnormal_argument_may_count_as_zero_unless_that_is_forbidden() {
        let scale: fn(f64) -> f64 = |x| x * two(140);
        assert_eq!(ends(&of(scale), two(-140)), Some((0.0, 1.0)));
        assert_eq!(ends(&Bound { flushing: false, ..of(scale) }, two(-140)), Some((1.0, 1.0)));
        assert_eq!(ends(&of(f64::ln), two(-140)), None);
    }
}
