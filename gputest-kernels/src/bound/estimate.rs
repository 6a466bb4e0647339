//! A true value, and how far from it a device's result may lie.
//!
//! References take these steps for every element of a tensor, so the cheap ones are always inlined.

use std::f64::consts::LN_2;
use std::ops::{Add, Div, Mul, Neg, Sub};

use super::accuracy::{self, DIVISION_ULPS, INVERSE_SQRT_ULPS, LOG_ULPS, NEAR_ONE, TANH_ERROR};
use super::format::{Format, least, most};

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
    pub(super) fn within_ulps(self, count: f64) -> Self {
        // A ULP is at most this share of its value, wherever a reordered formula puts that value.
        self.within(count * self.format.epsilon * self.value.abs())
    }

    /// Correct rounding, which in WGSL is to either neighbour.
    #[inline(always)]
    pub(super) fn rounded(self) -> Self {
        self.within_ulps(1.0)
    }

    /// An exact step whose result never falls as its operand rises, or never rises.
    #[inline(always)]
    pub fn monotonic(self, function: impl Fn(f64) -> f64) -> Self {
        let value = function(self.value);
        if self.error == 0.0 {
            return self.step(value, 0.0);
        }
        let low = function(self.value - self.error);
        let high = function(self.value + self.error);
        self.step(value, most((high - value).abs(), (value - low).abs()))
    }

    /// `abs(x)`.
    #[inline(always)]
    pub fn abs(self) -> Self {
        self.step(self.value.abs(), self.error)
    }

    /// `clamp(x, low, high)`.
    #[inline(always)]
    pub fn clamp(self, low: f64, high: f64) -> Self {
        self.monotonic(|x| x.clamp(low, high))
    }

    /// `saturate(x)`.
    pub fn saturate(self) -> Self {
        self.clamp(0.0, 1.0)
    }

    /// `x * x` before it is rounded, as a term of a sum of products.
    #[inline(always)]
    pub fn unrounded_square(self) -> Self {
        let error = (2.0 * self.value.abs() + self.error) * self.error;
        self.step(self.value * self.value, error)
    }

    /// `1 / (1 + exp(-x))`, or the same with both sides multiplied by `exp(x)`.
    #[inline]
    pub fn sigmoid(self) -> Self {
        self.with_error_of_exp()
            .monotonic(|x| 1.0 / (1.0 + (-x).exp()))
            .within_ulps(1.0 + DIVISION_ULPS)
    }

    /// `tanh(x)`, which has the error of `sinh(x) / cosh(x)` or an absolute one.
    ///
    /// The two are taken to share their exponentials. WGSL would let each have its own, which leaves
    /// a large `x` with no useful bound.
    #[inline]
    pub fn tanh(self) -> Self {
        self.like_tanh(f64::tanh)
    }

    /// The error function. WGSL has none, so it is granted what `tanh` is, which has its shape.
    #[inline]
    pub fn erf(self) -> Self {
        self.like_tanh(libm::erf)
    }

    #[inline(always)]
    fn like_tanh(self, function: impl Fn(f64) -> f64) -> Self {
        // Beside the exponentials, there are a difference, a sum and their quotient.
        let by_formula = self
            .with_error_of_exp()
            .monotonic(&function)
            .within_ulps(2.0 + DIVISION_ULPS);
        // An absolute error counts from either neighbour of the true value.
        let absolute = self.monotonic(&function).rounded().within(TANH_ERROR);
        self.step(absolute.value, most(by_formula.error, absolute.error))
    }

    /// Adds the error that has the same effect as that of an `exp` of it, or of its negation.
    #[inline(always)]
    fn with_error_of_exp(self) -> Self {
        let ulps = accuracy::exp_ulps(self.format, self.value.abs());
        self.step(self.value, self.error + ulps * self.format.epsilon)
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
        // In f16, the exponent's error can be too large for the first order.
        let growth = if exponent_error < 1e-4 {
            exponent_error
        } else {
            exponent_error.exp_m1()
        };
        self.step(value, value * growth).within_ulps(ulps)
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

    /// `sqrt(x)`, which has the error of `1 / inverseSqrt(x)`.
    #[inline]
    pub fn sqrt(self) -> Self {
        // The error alone does not take it out of the domain.
        let lowest = least(self.value, 0.0);
        self.monotonic(|x| most(x, lowest).sqrt())
            .within_ulps(INVERSE_SQRT_ULPS + DIVISION_ULPS)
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
        let value = self.value / divisor.value;
        if divisor.error >= divisor.value.abs() {
            // A divisor that may be zero leaves no bound, and the judge refuses an infinite one.
            return self.step(value, f64::INFINITY);
        }
        let error = (self.error + value.abs() * divisor.error) / divisor.value.abs();
        self.step(value, error).within_ulps(DIVISION_ULPS)
    }
}
