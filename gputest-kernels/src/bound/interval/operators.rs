//! Arithmetic and comparisons.

use std::ops::{Add, Div, Mul, Neg, Rem, Sub};

use super::Interval;
use crate::bound::accuracy::DIVISION_ULPS;
use crate::bound::format::{least, most, two_sum};

/// A number at most `a + b`, and below any float that the true sum is below. An `f64` alone would
/// take `1 - 1e-38` for 1, and lose the lower neighbour.
#[inline(always)]
fn sum_from_below(a: f64, b: f64) -> f64 {
    let (sum, lost) = two_sum(a, b);
    if lost < 0.0 {
        sum - sum.abs() * f64::EPSILON
    } else {
        sum
    }
}

impl Interval {
    /// The hull of `f` at the four corners.
    #[inline(always)]
    pub(crate) fn corners(self, other: Self, f: impl Fn(f64, f64) -> f64) -> Self {
        let low_low = f(self.low, other.low);
        let low_high = f(self.low, other.high);
        let high_low = f(self.high, other.low);
        let high_high = f(self.high, other.high);
        let low = least(least(low_low, low_high), least(high_low, high_high));
        let high = most(most(low_low, low_high), most(high_low, high_high));
        self.spanning(f(self.exact, other.exact), low, high)
    }

    /// 0 or 1, or both where the operands' errors leave it open.
    #[inline(always)]
    fn truth(self, other: Self, exact: bool, certain: bool, possible: bool) -> Self {
        if self.is_free() || other.is_free() {
            return self.free();
        }
        self.spanning(exact.into(), certain.into(), possible.into())
    }

    pub(crate) fn less(self, other: Self) -> Self {
        self.truth(
            other,
            self.exact < other.exact,
            self.high < other.low,
            self.low < other.high,
        )
    }

    pub(crate) fn equal(self, other: Self) -> Self {
        let certain = self.low == other.high && self.high == other.low;
        let possible = self.low <= other.high && other.low <= self.high;
        self.truth(other, self.exact == other.exact, certain, possible)
    }

    /// The opposite of a truth value.
    pub(crate) fn not(self) -> Self {
        self.spanning(1.0 - self.exact, 1.0 - self.high, 1.0 - self.low)
    }

    /// One of two values, by a truth value.
    pub(crate) fn choose(self, if_true: Self, if_false: Self) -> Self {
        let (likely, other) = if self.exact == 1.0 {
            (if_true, if_false)
        } else {
            (if_false, if_true)
        };
        // The truth value is certain, or open, or itself unconstrained.
        match self.high - self.low {
            0.0 => likely,
            1.0 => likely.or(other),
            _ => likely.free(),
        }
    }
}

impl Neg for Interval {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        self.spanning(-self.exact, -self.high, -self.low)
    }
}

impl Add for Interval {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let low = sum_from_below(self.low, other.low);
        let high = -sum_from_below(-self.high, -other.high);
        self.spanning(self.exact + other.exact, low, high).rounded()
    }
}

impl Sub for Interval {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Interval {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        if self.is_free() || other.is_free() {
            return self.free();
        }
        self.corners(other, f64::mul).rounded()
    }
}

impl Div for Interval {
    type Output = Self;

    #[inline(always)]
    fn div(self, other: Self) -> Self {
        if self.is_free() || !other.is_divisor() {
            return self.free();
        }
        self.corners(other, f64::div).within_ulps(DIVISION_ULPS)
    }
}

impl Rem for Interval {
    type Output = Self;

    fn rem(self, other: Self) -> Self {
        (self - other * (self / other).trunc()).standing_for(|| self.exact % other.exact)
    }
}

macro_rules! with_constants {
    ($($operator:ident $method:ident),+) => {$(
        impl $operator<f64> for Interval {
            type Output = Self;

            #[inline(always)]
            fn $method(self, constant: f64) -> Self {
                self.$method(self.constant(constant))
            }
        }

        impl $operator<Interval> for f64 {
            type Output = Interval;

            #[inline(always)]
            fn $method(self, other: Interval) -> Interval {
                other.constant(self).$method(other)
            }
        }
    )+};
}

with_constants!(Add add, Sub sub, Mul mul, Div div, Rem rem);
