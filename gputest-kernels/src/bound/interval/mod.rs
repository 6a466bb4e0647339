//! The results that WGSL allows an expression to have.

mod builtins;
pub(crate) mod geometry;
mod operators;
pub(crate) mod reference;
#[cfg(test)]
mod tests;
pub(crate) mod unordered;

use std::fmt;
use std::ops::RangeInclusive;

use gputest_runtime::prelude::*;

use super::format::{Float, Format, INTEGER, least, most};

/// The true value of an expression, and every result that WGSL allows a device to give for it.
///
/// Operators and methods mirror WGSL's, and each adds the error, rounding and flushing that the
/// specification grants it. An `f64` operand stands for a constant in the shader. Once a step may
/// overflow or leave its domain, WGSL promises nothing, and the interval is *unconstrained*.
///
/// The operands of one step must have one type, as in WGSL: see [`convert`](Self::convert).
///
/// ```
/// use gputest_kernels::math::Interval;
///
/// let sigmoid = |x: Interval| 1.0 / (1.0 + (-x).exp());
/// assert!(sigmoid(Interval::of(2.0f32)).contains(0.8807971));
/// assert!(!sigmoid(Interval::of(2.0f32)).contains(0.8808));
/// assert_eq!(sigmoid(Interval::of(-100.0f32)).range(), None);
/// ```
#[derive(Clone, Copy)]
#[must_use]
pub struct Interval {
    pub(crate) exact: f64,
    pub(crate) low: f64,
    pub(crate) high: f64,
    pub(crate) format: &'static Format,
    /// There are two answers, and nothing between them is allowed. Any further step forgets this.
    pub(crate) ends_only: bool,
}

impl Interval {
    /// A value that the shader has loaded. A subnormal may be flushed, and an infinity or NaN
    /// leaves the result unconstrained.
    pub fn of<T: Float>(x: T) -> Self {
        Self::point(Format::of(T::SCALAR_TYPE), x.widen()).settled()
    }

    /// The value converted to `T`, as by `f32(x)` or `f16(x)`.
    pub fn convert<T: Float>(self) -> Self {
        self.converted(Format::of(T::SCALAR_TYPE))
    }

    /// The value of the expression in `f64`, to use as the expected one. NaN when unconstrained.
    pub fn value(self) -> f64 {
        self.exact
    }

    /// The least and greatest results allowed, or `None` when any is.
    pub fn range(self) -> Option<RangeInclusive<f64>> {
        if self.is_free() {
            None
        } else {
            Some(self.low..=self.high)
        }
    }

    /// Whether a device may give `result`.
    #[inline(always)]
    pub fn contains(self, result: f64) -> bool {
        (self.low <= result && result <= self.high && !self.skips(result)) || self.is_free()
    }

    /// Whether `x` is neither of two answers. An end below the normal range stands for all of that.
    #[inline(always)]
    pub(crate) fn skips(self, x: f64) -> bool {
        let matches = |end: f64| x == end || most(x.abs(), end.abs()) < self.format.least_normal;
        self.ends_only && !matches(self.low) && !matches(self.high)
    }

    /// The smallest tolerance about [`value`](Self::value) that admits the whole interval, for
    /// `assert_close_each`.
    ///
    /// # Panics
    /// If the interval is unconstrained, since no tolerance means that.
    #[track_caller]
    pub fn tolerance(self) -> Tolerance {
        assert!(
            !self.is_free(),
            "WGSL promises nothing for this input: a step may overflow or leave its domain. \
             Use other data, or leave out the elements whose `range()` is `None`."
        );
        Tolerance::absolute(most(self.high - self.exact, self.exact - self.low))
    }

    /// Accepts what either does: for a function that may be computed in two ways.
    #[inline(always)]
    pub fn or(self, other: Self) -> Self {
        let exact = if other.is_free() {
            other.exact
        } else {
            self.exact
        };
        self.spanning(
            exact,
            least(self.low, other.low),
            most(self.high, other.high),
        )
    }

    #[inline(always)]
    pub(crate) fn point(format: &'static Format, x: f64) -> Self {
        Self {
            exact: x,
            low: x,
            high: x,
            format,
            ends_only: false,
        }
    }

    #[inline(always)]
    pub(crate) fn converted(self, format: &'static Format) -> Self {
        Self { format, ..self }.rounded()
    }

    /// The same range, as an integer or a truth value.
    #[inline(always)]
    pub(crate) fn integer(self) -> Self {
        Self {
            format: &INTEGER,
            ..self
        }
    }

    /// The unconstrained interval of the same type.
    #[inline(always)]
    pub(crate) fn free(self) -> Self {
        self.spanning(f64::NAN, f64::NEG_INFINITY, f64::INFINITY)
    }

    #[inline(always)]
    pub(crate) fn is_free(self) -> bool {
        self.low == f64::NEG_INFINITY && self.high == f64::INFINITY
    }

    /// A literal of the same type.
    #[inline(always)]
    pub(crate) fn constant(self, x: f64) -> Self {
        self.spanning(x, x, x).rounded()
    }

    /// An interval of the same type, from `low` to `high`, whose true value is `exact`.
    #[inline(always)]
    pub(crate) fn spanning(self, exact: f64, low: f64, high: f64) -> Self {
        Self {
            exact,
            low,
            high,
            ends_only: false,
            ..self
        }
    }

    /// Replaces the value of a formula by that of the function it stands for, which does not
    /// cancel as the formula does.
    #[inline(always)]
    pub(crate) fn standing_for(self, exact: impl FnOnce() -> f64) -> Self {
        if self.is_free() {
            self
        } else {
            Self {
                exact: exact(),
                ..self
            }
        }
    }

    /// The image under a function that never falls.
    #[inline(always)]
    pub(crate) fn rising(self, f: impl Fn(f64) -> f64) -> Self {
        if self.is_free() {
            return self;
        }
        let exact = f(self.exact);
        if self.low == self.high {
            return self.spanning(exact, exact, exact);
        }
        self.spanning(exact, f(self.low), f(self.high))
    }

    /// Ends every step: overflow frees the result, and a subnormal may become zero.
    #[inline(always)]
    pub(crate) fn settled(self) -> Self {
        let Format {
            max, least_normal, ..
        } = *self.format;
        if !(self.low >= -max && self.high <= max) {
            return self.free();
        }
        if self.low >= least_normal || self.high <= -least_normal {
            return self;
        }
        // A real branch, so that the usual path does not wait for these.
        std::hint::cold_path();
        let low = if self.low < least_normal {
            least(self.low, 0.0)
        } else {
            self.low
        };
        let high = if self.high > -least_normal {
            most(self.high, 0.0)
        } else {
            self.high
        };
        Self { low, high, ..self }
    }

    /// Correct rounding, which in WGSL is to either neighbour.
    #[inline(always)]
    pub(crate) fn rounded(self) -> Self {
        let low = self.format.round_down(self.low);
        let high = self.format.round_up(self.high);
        self.spanning(self.exact, low, high).settled()
    }

    /// Ends a step that has this absolute `error`.
    #[inline(always)]
    pub(crate) fn within(self, error: f64) -> Self {
        self.spanning(self.exact, self.low - error, self.high + error)
            .settled()
    }

    /// Ends a step that has an error of so many ULPs.
    #[inline(always)]
    pub(crate) fn within_ulps(self, count: f64) -> Self {
        if self.low == self.high {
            return self.within(count * self.format.ulp(self.low));
        }
        let low_ulp = self.format.ulp(self.low);
        let high_ulp = self.format.ulp(self.high);
        let largest_ulp = most(low_ulp, high_ulp);
        // Just past a power of two inside the interval, the error is twice that at its near end.
        let below = least(largest_ulp, 2.0 * low_ulp);
        let above = least(largest_ulp, 2.0 * high_ulp);
        self.spanning(
            self.exact,
            self.low - count * below,
            self.high + count * above,
        )
        .settled()
    }

    #[inline(always)]
    fn least_magnitude(self) -> f64 {
        most(most(self.low, -self.high), 0.0)
    }

    #[inline(always)]
    fn most_magnitude(self) -> f64 {
        most(-self.low, self.high)
    }

    /// Whether WGSL bounds a division by every value in it.
    #[inline(always)]
    fn is_divisor(self) -> bool {
        let least_normal = self.format.least_normal;
        self.least_magnitude() >= least_normal && self.most_magnitude() * least_normal <= 1.0
    }
}

impl fmt::Debug for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.range() {
            Some(range) => write!(f, "{:?} in {range:?}", self.exact),
            None => f.write_str("unconstrained"),
        }
    }
}
