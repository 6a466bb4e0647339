//! WGSL's scalar builtins, each with the bound that the specification gives it.

use std::f64::consts::{FRAC_PI_2, PI};

use super::unordered::product;
use super::{Interval, reference};
use crate::bound::accuracy::{self, INVERSE_SQRT_ULPS, LOG_ULPS, NEAR_ONE};
use crate::bound::format::{least, most, power_of_two};

/// The builtins that are correctly rounded.
impl Interval {
    /// `abs(x)`.
    #[inline]
    pub fn abs(self) -> Self {
        self.spanning(
            self.exact.abs(),
            self.least_magnitude(),
            self.most_magnitude(),
        )
        .settled()
    }

    /// `ceil(x)`.
    #[inline]
    pub fn ceil(self) -> Self {
        self.rising(f64::ceil)
    }

    /// `floor(x)`.
    #[inline]
    pub fn floor(self) -> Self {
        self.rising(f64::floor)
    }

    /// `trunc(x)`.
    #[inline]
    pub fn trunc(self) -> Self {
        self.rising(f64::trunc)
    }

    /// `round(x)`, which takes ties to even.
    #[inline]
    pub fn round(self) -> Self {
        self.rising(f64::round_ties_even)
    }

    /// `sign(x)`.
    #[inline]
    pub fn sign(self) -> Self {
        self.rising(|x| if x == 0.0 { 0.0 } else { x.signum() })
    }

    /// `step(self, x)`: 1 where `self <= x`, else 0.
    pub fn step(self, x: Self) -> Self {
        x.less(self).not()
    }

    /// `min(x, y)`. Of two subnormals it may give either.
    #[inline]
    pub fn min(self, y: Self) -> Self {
        if self.is_free() || y.is_free() {
            return self.free();
        }
        let normal = self.format.least_normal;
        let may_be_subnormal = |x: Self| x.least_magnitude() < normal && x.most_magnitude() > 0.0;
        let mut high = least(self.high, y.high);
        if may_be_subnormal(self) && may_be_subnormal(y) {
            high = most(high, least(most(self.high, y.high), normal));
        }
        self.spanning(least(self.exact, y.exact), least(self.low, y.low), high)
    }

    /// `max(x, y)`. Of two subnormals it may give either.
    #[inline]
    pub fn max(self, y: Self) -> Self {
        -(-self).min(-y)
    }

    /// `clamp(x, low, high)`: `min(max(x, low), high)`, or the median of the three.
    pub fn clamp(self, low: Self, high: Self) -> Self {
        let capped = self.max(low).min(high);
        let median = capped.max(self.min(low));
        let is_one = |x: Self| x.low == x.high || x.most_magnitude() < x.format.least_normal;
        Self {
            ends_only: is_one(capped) && is_one(median),
            ..capped.or(median)
        }
    }

    /// `saturate(x)`.
    #[inline]
    pub fn saturate(self) -> Self {
        self.rising(|x| x.clamp(0.0, 1.0))
    }

    /// `ldexp(x, exponent)`. It may be 0 when 2 to the `exponent` is not a normal number.
    pub fn ldexp(self, exponent: i32) -> Self {
        let bias = self.format.bias;
        if exponent > bias + 1 {
            return self.free();
        }
        // Any lower exponent underflows just as well, and an `f64` may not hold its power.
        let scaled = self
            .rising(|x| x * power_of_two(exponent.max(-500)))
            .rounded();
        if exponent <= -bias {
            scaled.or(self.constant(0.0))
        } else {
            scaled
        }
    }
}

/// The builtins that have a bound of their own.
impl Interval {
    /// `exp(x)`: 3 + 2|x| ULP, and in f16 1 + 2|x|.
    #[inline(always)]
    pub fn exp(self) -> Self {
        self.exponential(f64::exp)
    }

    /// `exp2(x)`, bounded like [`exp`](Self::exp).
    #[inline(always)]
    pub fn exp2(self) -> Self {
        self.exponential(f64::exp2)
    }

    #[inline(always)]
    fn exponential(self, f: impl Fn(f64) -> f64) -> Self {
        // Both overflow from here in any format, and the C library is slow to say so.
        if self.high >= 128.0 {
            return self.free();
        }
        let ulps = accuracy::exp_ulps(self.format, self.most_magnitude());
        self.rising(|x| if x < -1100.0 { 0.0 } else { f(x) })
            .within_ulps(ulps)
    }

    /// `log(x)`: in [0.5, 2] an absolute 2^-21 (f16: 2^-7), elsewhere 3 ULP.
    #[inline(always)]
    pub fn log(self) -> Self {
        self.logarithm(f64::ln)
    }

    /// `log2(x)`, bounded like [`log`](Self::log).
    #[inline(always)]
    pub fn log2(self) -> Self {
        self.logarithm(f64::log2)
    }

    #[inline(always)]
    fn logarithm(self, f: impl Fn(f64) -> f64) -> Self {
        if self.low <= 0.0 {
            return self.free();
        }
        let image = self.rising(f);
        if self.high < *NEAR_ONE.start() || self.low > *NEAR_ONE.end() {
            return image.within_ulps(LOG_ULPS);
        }
        let near_one = image.within(accuracy::log_error_near_one(self.format));
        if self.low >= *NEAR_ONE.start() && self.high <= *NEAR_ONE.end() {
            near_one
        } else {
            near_one.or(image.within_ulps(LOG_ULPS))
        }
    }

    /// `inverseSqrt(x)`: 2 ULP.
    #[inline(always)]
    pub fn inverse_sqrt(self) -> Self {
        if self.low <= 0.0 {
            return self.free();
        }
        (-self)
            .rising(|x| 1.0 / (-x).sqrt())
            .within_ulps(INVERSE_SQRT_ULPS)
    }

    /// `sin(x)`: in [-π, π] an absolute 2^-11 (f16: 2^-7), elsewhere unconstrained.
    #[inline(always)]
    pub fn sin(self) -> Self {
        self.wave(f64::sin, &[-FRAC_PI_2, FRAC_PI_2])
    }

    /// `cos(x)`, bounded like [`sin`](Self::sin).
    #[inline(always)]
    pub fn cos(self) -> Self {
        self.wave(f64::cos, &[0.0])
    }

    /// The sine or cosine `f`, which changes direction at the arguments `turns`.
    #[inline(always)]
    fn wave(self, f: impl Fn(f64) -> f64, turns: &[f64]) -> Self {
        if self.most_magnitude() > PI {
            return self.free();
        }
        let ends = self.rising(&f);
        let mut low = least(ends.low, ends.high);
        let mut high = most(ends.low, ends.high);
        for &turn in turns {
            if self.low < turn && turn < self.high {
                low = least(low, f(turn));
                high = most(high, f(turn));
            }
        }
        let error = accuracy::wave_error(self.format);
        self.spanning(ends.exact, low, high).within(error)
    }

    /// `atan(x)`: 4096 ULP, and in f16 5.
    #[inline]
    pub fn atan(self) -> Self {
        self.rising(f64::atan)
            .within_ulps(accuracy::atan_ulps(self.format))
    }

    /// `atan2(self, x)`, bounded like [`atan`](Self::atan) where `self` is normal and `x` is a
    /// divisor for which `/` has a bound.
    #[inline(always)]
    pub fn atan2(self, x: Self) -> Self {
        if !x.is_divisor() || self.least_magnitude() < self.format.least_normal {
            return self.free();
        }
        // Within a quadrant the angle rises with the slope.
        let half_turn = if x.low > 0.0 {
            0.0
        } else {
            PI.copysign(self.low)
        };
        let angle = self
            .corners(x, |y, x| y / x)
            .rising(|slope| half_turn + slope.atan());
        angle.within_ulps(accuracy::atan_ulps(self.format))
    }
}

/// Inheriting the bound of a formula.
impl Interval {
    /// `sqrt(x)`, from `1 / inverseSqrt(x)`. That leaves `sqrt(0)` unconstrained.
    #[inline(always)]
    pub fn sqrt(self) -> Self {
        (1.0 / self.inverse_sqrt()).standing_for(|| self.exact.sqrt())
    }

    /// `pow(x, y)`, from `exp2(y * log2(x))`.
    pub fn pow(self, y: Self) -> Self {
        (y * self.log2())
            .exp2()
            .standing_for(|| self.exact.powf(y.exact))
    }

    /// `tan(x)`, from `sin(x) / cos(x)`.
    #[inline]
    pub fn tan(self) -> Self {
        self.sin() / self.cos()
    }

    /// `sinh(x)`, from `(exp(x) - exp(-x)) * 0.5`.
    #[inline]
    pub fn sinh(self) -> Self {
        self.hyperbolic(|up, down| (up - down) * 0.5)
            .standing_for(|| self.exact.sinh())
    }

    /// `cosh(x)`, from `(exp(x) + exp(-x)) * 0.5`.
    #[inline]
    pub fn cosh(self) -> Self {
        self.hyperbolic(|up, down| (up + down) * 0.5)
    }

    /// `tanh(x)`, from `sinh(x) / cosh(x)`, or an absolute 1e-5 where that is looser.
    #[inline]
    pub fn tanh(self) -> Self {
        let formula = self.hyperbolic(|up, down| ((up - down) * 0.5) / ((up + down) * 0.5));
        formula.or_within(accuracy::TANH_ERROR, || self.rising(f64::tanh))
    }

    #[inline(always)]
    fn hyperbolic(self, formula: impl FnOnce(Self, Self) -> Self) -> Self {
        if self.most_magnitude() >= 128.0 {
            self.free()
        } else {
            formula(self.exp(), (-self).exp())
        }
    }

    /// The looser of this formula and an absolute error about the function's own image.
    #[inline(always)]
    fn or_within(self, error: f64, image: impl FnOnce() -> Self) -> Self {
        if self.is_free() {
            self
        } else {
            image().within(error).or(self)
        }
    }

    /// `asin(x)`, from `atan2(x, sqrt(1 - x * x))`, or an absolute 6.81e-5 (f16: 3.91e-3).
    #[inline]
    pub fn asin(self) -> Self {
        let formula = self.atan2((1.0 - self * self).sqrt());
        formula.or_within(accuracy::asin_error(self.format), || self.rising(f64::asin))
    }

    /// `acos(x)`, from `atan2(sqrt(1 - x * x), x)`, or an absolute 6.77e-5 (f16: 3.91e-3).
    #[inline]
    pub fn acos(self) -> Self {
        let formula = (1.0 - self * self).sqrt().atan2(self);
        formula.or_within(accuracy::acos_error(self.format), || {
            (-self).rising(|x| (-x).acos())
        })
    }

    /// `asinh(x)`, from `log(x + sqrt(x * x + 1))`.
    #[inline]
    pub fn asinh(self) -> Self {
        (self + (self * self + 1.0).sqrt())
            .log()
            .standing_for(|| reference::asinh(self.exact))
    }

    /// `acosh(x)`, from `log(x + sqrt(x * x - 1))`.
    #[inline]
    pub fn acosh(self) -> Self {
        if self.low < 1.0 {
            return self.free();
        }
        (self + (self * self - 1.0).sqrt())
            .log()
            .standing_for(|| reference::acosh(self.exact))
    }

    /// `atanh(x)`, from `log((1 + x) / (1 - x)) * 0.5`.
    #[inline]
    pub fn atanh(self) -> Self {
        if self.most_magnitude() >= 1.0 {
            return self.free();
        }
        let formula = ((1.0 + self) / (1.0 - self)).log() * 0.5;
        formula.standing_for(|| reference::atanh(self.exact))
    }

    /// `fma(x, y, z)`, from `x * y + z`: fused or not.
    pub fn fma(self, y: Self, z: Self) -> Self {
        self * y + z
    }

    /// `fract(x)`, from `x - floor(x)`.
    #[inline]
    pub fn fract(self) -> Self {
        self - self.floor()
    }

    /// `mix(x, y, t)`, from `x * (1 - t) + y * t`, or from its reassociation `x + (y - x) * t`.
    pub fn mix(self, y: Self, t: Self) -> Self {
        (self * (1.0 - t) + y * t).or(self + (y - self) * t)
    }

    /// `smoothstep(self, high, x)`, from `t * t * (3 - 2 * t)` with `t` clamped to [0, 1].
    pub fn smoothstep(self, high: Self, x: Self) -> Self {
        let t = ((x - self) / (high - self)).saturate();
        product(&[t, t, 3.0 - 2.0 * t])
    }

    /// `degrees(x)`, from a product with 180 / π.
    #[inline]
    pub fn degrees(self) -> Self {
        self * (180.0 / PI)
    }

    /// `radians(x)`, from a product with π / 180.
    #[inline]
    pub fn radians(self) -> Self {
        self * (PI / 180.0)
    }
}
