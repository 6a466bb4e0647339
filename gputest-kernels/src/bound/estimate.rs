//! A true value, and how far from it a device's result may lie.
//!
//! References take these steps for every element of a tensor, so the cheap ones are always inlined.

use std::f64::consts::LN_2;
use std::ops::{Add, Div, Mul, Neg, Sub};

use super::accuracy::{self, DIVISION_ULPS, INVERSE_SQRT_ULPS, LOG_ULPS, NEAR_ONE};
use super::format::{Format, most};

/// The true value of an expression, and the most by which a device's result may differ from it.
///
/// Operators and methods mirror WGSL's, as those of an [`Interval`](super::interval::Interval) do.
/// Unlike an interval, it counts errors to first order, leaving out the products of two. It also
/// assumes that no step overflows, which a case's data must see to.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Estimate {
    pub value: f64,
    pub error: f64,
    pub(super) format: &'static Format,
}

impl Estimate {
    /// A value that the shader has loaded, and that is not subnormal.
    #[inline(always)]
    pub(super) fn exact(format: &'static Format, value: f64) -> Self {
        Self {
            value,
            error: 0.0,
            format,
        }
    }

    /// The result of a step, with the `error` that its operands pass on to it.
    #[inline(always)]
    fn step(self, value: f64, error: f64) -> Self {
        Self {
            value,
            error,
            ..self
        }
    }

    /// Ends a step that has an `error` of its own, and whose result may be flushed if subnormal.
    #[inline(always)]
    fn within(self, error: f64) -> Self {
        let least_normal = self.format.least_normal;
        let magnitude = self.value.abs();
        let mut error = self.error + error;
        if magnitude - error < least_normal {
            // The result may be zero, or a subnormal, whose ULP does not shrink with it.
            error = most(error, most(magnitude, least_normal));
        }
        self.step(self.value, error)
    }

    #[inline(always)]
    fn within_ulps(self, count: f64) -> Self {
        // A ULP is at most this share of its value, wherever a reordered formula puts that value.
        self.within(count * self.format.epsilon * self.value.abs())
    }

    /// Correct rounding, which in WGSL is to either neighbour.
    #[inline(always)]
    pub(super) fn rounded(self) -> Self {
        self.within_ulps(1.0)
    }

    /// `saturate(x)`.
    pub fn saturate(self) -> Self {
        let value = self.value.clamp(0.0, 1.0);
        let low = (self.value - self.error).clamp(0.0, 1.0);
        let high = (self.value + self.error).clamp(0.0, 1.0);
        self.step(value, most(high - value, value - low))
    }

    /// `exp(x)`.
    #[inline(always)]
    pub fn exp(self) -> Self {
        self.exponential(self.value.exp(), self.error)
    }

    /// `exp2(x)`.
    pub fn exp2(self) -> Self {
        self.exponential(self.value.exp2(), self.error * LN_2)
    }

    /// The step to `value`, which is a power of e whose exponent may be `exponent_error` off.
    #[inline(always)]
    fn exponential(self, value: f64, exponent_error: f64) -> Self {
        let ulps = accuracy::exp_ulps(self.format, self.value.abs());
        self.step(value, value * exponent_error).within_ulps(ulps)
    }

    /// `log(x)`.
    pub fn log(self) -> Self {
        let low = self.value - self.error;
        let high = self.value + self.error;
        let mut result = self.step(self.value.ln(), self.error / self.value);
        if high >= *NEAR_ONE.start() && low <= *NEAR_ONE.end() {
            result = result.within(accuracy::log_error_near_one(self.format));
        }
        if low < *NEAR_ONE.start() || high > *NEAR_ONE.end() {
            result = result.within_ulps(LOG_ULPS);
        }
        result
    }

    /// `inverseSqrt(x)`.
    #[inline]
    pub fn inverse_sqrt(self) -> Self {
        let value = self.value.sqrt().recip();
        self.step(value, 0.5 * value * self.error / self.value)
            .within_ulps(INVERSE_SQRT_ULPS)
    }

    /// `sin(x)` and `cos(x)`, in a kernel that first takes whole turns off the angle, exactly.
    /// WGSL bounds them only from -π to π.
    #[inline]
    pub fn sin_cos(self) -> (Self, Self) {
        let (sin, cos) = self.value.sin_cos();
        let own_error = accuracy::wave_error(self.format);
        // Neither moves faster than its angle.
        (
            self.step(sin, self.error).within(own_error),
            self.step(cos, self.error).within(own_error),
        )
    }

    /// Makes it a factor of loaded values, in sums of as many products as `terms`.
    #[inline]
    pub fn weight(self, terms: usize) -> Weight {
        // Each term goes through its product, and at most one addition for each other term.
        let roundings = terms as f64 * self.format.epsilon;
        Weight(self.step(self.value, self.error + roundings * self.value.abs()))
    }

    /// Adds the next term of a sum that [`Weight::times`] began.
    #[inline(always)]
    pub fn plus(self, weight: Weight, x: f64) -> Self {
        let term = weight.times(x);
        // The weights' errors already hold the rounding of this addition, but not its flushing.
        let error = self.error + term.error + self.format.least_normal;
        self.step(self.value + term.value, error)
    }
}

/// A factor that many loaded values are multiplied by. Its error includes the roundings of the
/// product and of the sum that follows, so that they are worked out once and not for each value.
#[derive(Clone, Copy, Debug)]
pub struct Weight(Estimate);

impl Weight {
    /// Its product with a loaded value.
    #[inline(always)]
    pub fn times(self, x: f64) -> Estimate {
        let Self(factor) = self;
        // To allow for a flushed product always is quicker than to ask whether it is that small.
        let flushing = factor.format.least_normal;
        factor.step(factor.value * x, factor.error * x.abs() + flushing)
    }
}

impl Neg for Estimate {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        self.step(-self.value, self.error)
    }
}

impl Add for Estimate {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.step(self.value + other.value, self.error + other.error)
            .rounded()
    }
}

impl Sub for Estimate {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Estimate {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let error = self.value.abs() * other.error + self.error * other.value.abs();
        self.step(self.value * other.value, error).rounded()
    }
}

impl Div for Estimate {
    type Output = Self;

    #[inline(always)]
    fn div(self, divisor: Self) -> Self {
        // One reciprocal serves the value and the error, and a loop with one divisor reuses it.
        let reciprocal = divisor.value.recip();
        let value = self.value * reciprocal;
        if divisor.error >= divisor.value.abs() {
            // A divisor that may be zero leaves no bound, and the judge refuses an infinite one.
            return self.step(value, f64::INFINITY);
        }
        let error = (self.error + value.abs() * divisor.error) * reciprocal.abs();
        self.step(value, error).within_ulps(DIVISION_ULPS)
    }
}
