//! The errors that the WGSL specification grants each operation that is not correctly rounded.

use std::ops::RangeInclusive;

use super::format::{Format, power_of_two};

/// The error of `x / y`, in ULPs.
pub const DIVISION_ULPS: f64 = 2.5;

/// The error of `inverseSqrt`, in ULPs.
pub const INVERSE_SQRT_ULPS: f64 = 2.0;

/// The arguments at which a logarithm has an absolute error, since its result is near zero.
pub const NEAR_ONE: RangeInclusive<f64> = 0.5..=2.0;

/// The error of `log` and `log2` outside [`NEAR_ONE`], in ULPs.
pub const LOG_ULPS: f64 = 3.0;

/// The error of the builtins that unpack normalized integers, in ULPs.
pub const UNPACK_ULPS: f64 = 3.0;

/// The absolute error that `tanh` may have where its formula would allow less.
pub const TANH_ERROR: f64 = 1e-5;

/// The error of `exp` and `exp2` at an argument of this `magnitude`, in ULPs.
#[inline(always)]
pub fn exp_ulps(format: &Format, magnitude: f64) -> f64 {
    format.either(3.0, 1.0) + 2.0 * magnitude
}

/// The absolute error of `log` and `log2` within [`NEAR_ONE`].
#[inline(always)]
pub fn log_error_near_one(format: &Format) -> f64 {
    format.either(power_of_two(-21), power_of_two(-7))
}

/// The absolute error of `sin` and `cos` from -π to π.
#[inline(always)]
pub fn wave_error(format: &Format) -> f64 {
    format.either(power_of_two(-11), power_of_two(-7))
}

/// The error of `atan` and `atan2`, in ULPs.
#[inline(always)]
pub fn atan_ulps(format: &Format) -> f64 {
    format.either(4096.0, 5.0)
}

/// The absolute error that `asin` may have where its formula would allow less.
#[inline(always)]
pub fn asin_error(format: &Format) -> f64 {
    format.either(6.81e-5, 3.91e-3)
}

/// The absolute error that `acos` may have where its formula would allow less.
#[inline(always)]
pub fn acos_error(format: &Format) -> f64 {
    format.either(6.77e-5, 3.91e-3)
}
