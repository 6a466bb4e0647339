//! Works out the results that a user's function may give.
//!
//! Nothing here is generic, so the loop of a sweep is compiled at this crate's optimisation level.

use super::judge::prefilter::prefilter;
use super::judge::shader::{ARGUMENT_NAMES, Call};
use super::judge::{Freedoms, Subject};
use super::word::Word;
use crate::bound::format::{Format, least, most};
use crate::bound::interval::Interval;

/// This is a function of one row of arguments.
pub type RowFunction<'a, A, R> = Box<dyn Fn(&[A]) -> R + Sync + 'a>;

/// This is a reference, and how far from it a result may lie.
pub struct FunctionBound<'a> {
    pub argument_types: Vec<Word>,
    pub result_type: Word,
    pub reference: RowFunction<'a, f64, f64>,
    pub domain: Option<RowFunction<'a, f64, bool>>,
    pub formula: Option<RowFunction<'a, Interval, Interval>>,
    pub ulps: f64,
    pub absolute: f64,
    pub relative: f64,
    pub exact_edges: bool,
    pub flushing: bool,
}

impl<'a> FunctionBound<'a> {
    /// Makes a bound that allows WGSL's freedoms, and no error beyond rounding to nearest.
    pub fn new(float: Word, arguments: usize, reference: RowFunction<'a, f64, f64>) -> Self {
        Self {
            argument_types: vec![float; arguments],
            result_type: float,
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

    /// Returns the subject that checks `call` against this bound.
    pub fn subject(&self, call: Call) -> Subject<'_> {
        let freedoms = Freedoms {
            either_zero: !self.exact_edges,
            flushing: self.flushing,
        };
        let oracle = |row: &[f64], allowed: &mut [Interval]| allowed[0] = self.allowed(row);
        // Only a function of one argument is ever swept, so no other uses the prefilter.
        let surely_allowed = |argument| [self.allowed(&[argument])];
        let mut subject = Subject::new(call, oracle);
        subject.freedoms = freedoms;
        subject.prefilter = Some(prefilter(
            self.argument_types[0],
            [self.result_type],
            freedoms,
            surely_allowed,
        ));
        subject
    }

    /// Returns the results that are allowed for a row of arguments.
    #[inline(always)]
    fn allowed(&self, row: &[f64]) -> Interval {
        if !self.constrains(row) {
            // Loading a NaN gives the unconstrained interval of the result's type.
            return self.result_type.loaded(f64::NAN);
        }
        if self.flushing
            && row
                .iter()
                .any(|&value| self.result_type.is_flushable(value))
        {
            self.allowed_with_flushed_arguments(row)
        } else {
            self.allowed_for_exact_arguments(row)
        }
    }

    #[inline(always)]
    fn constrains(&self, row: &[f64]) -> bool {
        if !self.exact_edges && !row.iter().all(|value| value.is_finite()) {
            return false;
        }
        match &self.domain {
            Some(is_in_domain) => is_in_domain(row),
            None => true,
        }
    }

    /// Returns the results that are allowed when each subnormal argument may be flushed or kept.
    #[cold]
    fn allowed_with_flushed_arguments(&self, row: &[f64]) -> Interval {
        let mut allowed = self.allowed_for_exact_arguments(row);
        // Each bit of the mask says whether one argument is flushed.
        for mask in 1..1usize << row.len() {
            let mut flushed = [0.0; ARGUMENT_NAMES.len()];
            for (index, &value) in row.iter().enumerate() {
                let selected = (mask >> index) & 1 == 1;
                flushed[index] = if selected && self.result_type.is_flushable(value) {
                    // The product keeps the sign.
                    0.0 * value
                } else {
                    value
                };
            }
            let other = self.allowed_for_exact_arguments(&flushed[..row.len()]);
            // No interval holds both a NaN and numbers.
            if other.low.is_nan() != allowed.low.is_nan() {
                return allowed.free();
            }
            allowed = allowed.or(other);
        }
        allowed
    }

    /// Returns the results that are allowed when the arguments are taken as they are.
    #[inline(always)]
    fn allowed_for_exact_arguments(&self, row: &[f64]) -> Interval {
        let format = self.result_type.format();
        let exact = (self.reference)(row);
        let point = Interval::point(format, exact);
        if !exact.is_finite() {
            return if self.exact_edges {
                point
            } else {
                point.free()
            };
        }

        let base = match &self.formula {
            Some(formula) => {
                let mut arguments = [point; ARGUMENT_NAMES.len()];
                for (index, &value) in row.iter().enumerate() {
                    arguments[index] = self.argument_types[index].loaded(value);
                }
                formula(&arguments[..row.len()])
            }
            None => point,
        };
        if base.is_free() {
            return base;
        }

        let error = self.absolute + self.relative * exact.abs() + self.ulps * format.ulp(exact);
        let nearest = self.result_type.decode(self.result_type.encode(exact));
        let low = base.low - error;
        let high = base.high + error;
        if self.formula.is_some() {
            // No result could show that a function is near its reference, if its formula is not.
            let reaches = |value: f64| low <= value && value <= high;
            let flushed = self.flushing && self.result_type.is_flushable(nearest) && reaches(0.0);
            if !(reaches(exact) || reaches(nearest) || flushed) {
                refuse_formula(row, exact, low, high);
            }
            // The formula has two answers, and spanning them would allow all that lies between.
            if base.ends_only && error == 0.0 && base.contains(nearest) {
                return Interval {
                    exact,
                    format,
                    ..base
                };
            }
        }

        // The correctly rounded result always passes, however tight the bound is.
        let low = least(low, nearest);
        let high = most(high, nearest);
        if low < -format.max || high > format.max {
            if !self.exact_edges {
                return point.free();
            }
            return point.spanning(exact, overflowed(low, format), overflowed(high, format));
        }
        let allowed = point.spanning(exact, low, high);
        if self.flushing {
            allowed.settled()
        } else {
            allowed
        }
    }
}

/// Turns the end of an interval into an infinity if it reaches the first value past the largest,
/// which is what an infinity counts as.
#[inline(always)]
fn overflowed(end: f64, format: &Format) -> f64 {
    let first_past_largest = format.max + format.ulp(format.max);
    if end.abs() >= first_past_largest {
        f64::INFINITY.copysign(end)
    } else {
        end
    }
}

#[cold]
fn refuse_formula(row: &[f64], exact: f64, low: f64, high: f64) -> ! {
    panic!(
        "the formula is not the reference: at {row:?} the reference is {exact:?}, but the formula \
         and the bound allow {low:?} to {high:?}. Correct one of them, or allow an approximation's \
         error with `ulps`, `absolute` or `relative`."
    );
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bound::format::power_of_two;

    fn bound_of(reference: fn(f64) -> f64) -> FunctionBound<'static> {
        FunctionBound::new(Word::F32, 1, Box::new(move |row| reference(row[0])))
    }

    fn ends(bound: &FunctionBound<'_>, x: f64) -> Option<(f64, f64)> {
        bound.allowed(&[x]).range().map(|range| range.into_inner())
    }

    #[test]
    fn the_parts_add_up_and_the_nearest_value_passes() {
        let all = FunctionBound {
            ulps: 2.0,
            absolute: 0.5,
            relative: 0.25,
            ..bound_of(|x| x)
        };
        assert_eq!(
            ends(&all, 3.0),
            Some((1.75 - power_of_two(-21), 4.25 + power_of_two(-21)))
        );
        assert_eq!(
            ends(&bound_of(|x| x / 3.0), 1.0),
            Some((1.0 / 3.0, (1f32 / 3.0).into()))
        );
    }

    fn halving(absolute: f64) -> FunctionBound<'static> {
        FunctionBound {
            formula: Some(Box::new(|x| x[0] * 0.5)),
            absolute,
            ..bound_of(|x| x)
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
        let bound = FunctionBound {
            formula: Some(Box::new(clamp)),
            ..bound_of(|_| 1.0)
        };
        let allowed = bound.allowed(&[9.0]);
        assert_eq!(
            [1.0, 2.5, 4.0].map(|x| allowed.contains(x)),
            [true, false, true]
        );
    }

    #[test]
    fn overflow_is_unconstrained_unless_edges_are_exact() {
        let max = f64::from(f32::MAX);
        let infinity = f64::INFINITY;
        let exact = |reference| FunctionBound {
            exact_edges: true,
            ulps: 1.0,
            ..bound_of(reference)
        };
        assert_eq!(ends(&bound_of(f64::exp), 100.0), None);
        assert_eq!(ends(&bound_of(f64::atan), infinity), None);
        assert_eq!(ends(&exact(f64::exp), 100.0), Some((infinity, infinity)));
        assert_eq!(
            ends(&exact(|x| x), max),
            Some((max - power_of_two(104), infinity))
        );
    }

    #[test]
    fn a_subnormal_argument_may_count_as_zero_unless_that_is_forbidden() {
        let scale: fn(f64) -> f64 = |x| x * power_of_two(140);
        assert_eq!(ends(&bound_of(scale), power_of_two(-140)), Some((0.0, 1.0)));
        let no_flushing = FunctionBound {
            flushing: false,
            ..bound_of(scale)
        };
        assert_eq!(ends(&no_flushing, power_of_two(-140)), Some((1.0, 1.0)));
        // The logarithm of a flushed argument is infinite, which WGSL leaves unconstrained.
        assert_eq!(ends(&bound_of(f64::ln), power_of_two(-140)), None);
    }
}
