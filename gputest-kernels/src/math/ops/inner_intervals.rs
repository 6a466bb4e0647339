//! Cheap parts of the inherited intervals, in f32.
//!
//! Following a formula through intervals costs ten times what the function does. But the interval
//! always holds the true value with the error of the formula's last inexact step, and most results
//! lie in that inner interval. A sweep follows the formula only for the others, so its findings
//! are the same.

use std::f64::consts::PI;

use crate::bound::accuracy::{self, DIVISION_ULPS, LOG_ULPS};
use crate::bound::format::{F32, most, power_of_two};
use crate::bound::interval::{Interval, reference};

/// The square of this, or of anything larger, overflows.
const ROOT_OF_OVERFLOW: f64 = power_of_two(64);

/// The square of this, or of anything smaller, surely does not overflow.
const LARGE: f64 = power_of_two(63);

/// Up to this argument, `exp` surely does not overflow.
const LARGE_EXPONENT: f64 = 88.0;

/// This allows every result, and may be given only where the formula does too.
const UNCONSTRAINED: Interval = Interval {
    exact: f64::NAN,
    low: f64::NEG_INFINITY,
    high: f64::INFINITY,
    format: &F32,
    ends_only: false,
};

/// This holds no result, and so leaves the input to the formula.
const UNKNOWN: Interval = Interval {
    exact: 0.0,
    low: 1.0,
    high: -1.0,
    ..UNCONSTRAINED
};

#[inline(always)]
fn within(exact: f64, error: f64) -> Interval {
    UNCONSTRAINED.spanning(exact, exact - error, exact + error)
}

#[inline(always)]
fn within_ulps(exact: f64, count: f64) -> Interval {
    within(exact, count * F32.ulp(exact))
}

#[inline(always)]
pub fn sqrt(x: f64) -> Interval {
    if (F32.least_normal..=F32.max).contains(&x) {
        within_ulps(x.sqrt(), DIVISION_ULPS)
    } else {
        UNCONSTRAINED
    }
}

#[inline(always)]
pub fn length(x: f64) -> Interval {
    // The formula is `sqrt(x * x)`, so the square must be normal and finite.
    let magnitude = x.abs();
    if (2.0 / LARGE..=LARGE).contains(&magnitude) {
        within_ulps(magnitude, DIVISION_ULPS)
    } else if (1.0 / LARGE..ROOT_OF_OVERFLOW).contains(&magnitude) {
        UNKNOWN
    } else {
        UNCONSTRAINED
    }
}

#[inline(always)]
pub fn tan(x: f64) -> Interval {
    match x.abs() {
        ..=1.5 => within(x.tan(), accuracy::wave_error(&F32)),
        // Near a right angle the cosine, which is the divisor, may be zero.
        ..=PI => UNKNOWN,
        // WGSL bounds the sine and the cosine only up to π.
        _ => UNCONSTRAINED,
    }
}

#[inline(always)]
pub fn asin(x: f64) -> Interval {
    asin_or_acos(x, || within(x.asin(), accuracy::asin_error(&F32)))
}

#[inline(always)]
pub fn acos(x: f64) -> Interval {
    asin_or_acos(x, || within(x.acos(), accuracy::acos_error(&F32)))
}

#[inline(always)]
fn asin_or_acos(x: f64, inner: impl FnOnce() -> Interval) -> Interval {
    match x.abs() {
        magnitude if magnitude < F32.least_normal => UNCONSTRAINED,
        ..=0.999 => inner(),
        ..1.0 => UNKNOWN,
        _ => UNCONSTRAINED,
    }
}

#[inline(always)]
pub fn sinh(x: f64) -> Interval {
    hyperbolic(x, || from_exponentials(x, x.sinh()))
}

#[inline(always)]
pub fn cosh(x: f64) -> Interval {
    hyperbolic(x, || from_exponentials(x, x.cosh()))
}

#[inline(always)]
pub fn tanh(x: f64) -> Interval {
    hyperbolic(x, || within(x.tanh(), accuracy::TANH_ERROR))
}

#[inline(always)]
fn hyperbolic(x: f64, inner: impl FnOnce() -> Interval) -> Interval {
    match x.abs() {
        ..=LARGE_EXPONENT => inner(),
        ..128.0 => UNKNOWN,
        _ => UNCONSTRAINED,
    }
}

/// Each exponential may be off by over 2 + 2|x| parts in 2^24, and their mean is `cosh(x)`.
#[inline(always)]
fn from_exponentials(x: f64, exact: f64) -> Interval {
    let error = (2.0 + 2.0 * x.abs()) * power_of_two(-24) * most(exact.abs(), 1.0);
    within(exact, error)
}

#[inline(always)]
pub fn asinh(x: f64) -> Interval {
    match x {
        -0.5..=0.5 => within(reference::asinh(x), accuracy::log_error_near_one(&F32)),
        -16.0..=LARGE => within_ulps(reference::asinh(x), LOG_ULPS),
        // Below this the sum under the logarithm may cancel altogether.
        -4096.0..ROOT_OF_OVERFLOW => UNKNOWN,
        _ => UNCONSTRAINED,
    }
}

#[inline(always)]
pub fn acosh(x: f64) -> Interval {
    match x {
        2.0..=LARGE => within_ulps(reference::acosh(x), LOG_ULPS),
        1.0..ROOT_OF_OVERFLOW => UNKNOWN,
        _ => UNCONSTRAINED,
    }
}

#[inline(always)]
pub fn atanh(x: f64) -> Interval {
    match x.abs() {
        ..=0.25 => within(reference::atanh(x), power_of_two(-22)),
        ..1.0 => UNKNOWN,
        _ => UNCONSTRAINED,
    }
}
