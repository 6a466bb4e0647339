//! What a user's function may give. Nothing here is generic, so that the loop of a sweep is
//! compiled at this crate's optimisation level.

use super::format::{Scalar, least, most};
use super::interval::Interval;
use super::judge::shader::NAMES;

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

    pub fn allowed(&self, row: &[f64]) -> Interval {
        let free = Interval::loaded(self.gives, f64::NAN);
        if !(self.exact_edges || row.iter().all(|x| x.is_finite()))
            || self.domain.as_ref().is_some_and(|inside| !inside(row))
        {
            return free;
        }
        let mut allowed = self.about(row);
        let subnormal = |at: usize| self.gives.format().is_subnormal(row[at]);
        if !self.flushing || !(0..row.len()).any(subnormal) {
            return allowed;
        }
        // Each subnormal argument is flushed or not, on its own.
        for set in 1..1usize << row.len() {
            let mut flushed = [0.0; NAMES.len()];
            for (at, &x) in row.iter().enumerate() {
                flushed[at] = if set >> at & 1 == 1 && subnormal(at) { 0.0 * x } else { x };
            }
            let other = self.about(&flushed[..row.len()]);
            // No interval holds both a NaN and numbers.
            if other.low.is_nan() != allowed.low.is_nan() {
                return free;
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
