//! Cheap parts of the inherited intervals, in f32.
//!
//! Following a formula through intervals costs ten times what the function does. But the interval
//! always holds the true value with the error of the formula's last inexact step, and most results
//! lie in that core. A sweep follows the formula only for the others, so its verdicts are the same.

use std::f64::consts::PI;

use crate::math::format::{F32, most, power_of_two};
use crate::math::interval::{Interval, reference};
use crate::math::scalar::Scalar;

/// From here a square overflows.
const ROOT_OF_OVERFLOW: f64 = power_of_two(64);

/// Up to here it surely does not, and nor does `exp`.
const LARGE: f64 = power_of_two(63);
const LARGE_EXPONENT: f64 = 88.0;

const FREE: Interval = Interval {
    exact: f64::NAN,
    low: f64::NEG_INFINITY,
    high: f64::INFINITY,
    format: &F32,
    ends_only: false,
};

/// Holds no result, and so leaves the input to the formula.
const UNKNOWN: Interval = Interval {
    exact: 0.0,
    low: 1.0,
    high: -1.0,
    ..FREE
};

#[inline(always)]
fn within(exact: f64, error: f64) -> Interval {
    FREE.spanning(exact, exact - error, exact + error)
}

#[inline(always)]
fn within_ulps(exact: f64, count: f64) -> Interval {
    within(exact, count * Scalar::F32.format().ulp(exact))
}

#[inline(always)]
pub fn sqrt(x: f64) -> Interval {
    if (F32.least_normal..=F32.max).contains(&x) {
        within_ulps(x.sqrt(), 2.5)
    } else {
        FREE
    }
}

#[inline(always)]
pub fn length(x: f64) -> Interval {
    match x.abs() {
        x if (2.0 / LARGE..=LARGE).contains(&x) => within_ulps(x, 2.5),
        x if (1.0 / LARGE..ROOT_OF_OVERFLOW).contains(&x) => UNKNOWN,
        _ => FREE,
    }
}

#[inline(always)]
pub fn tan(x: f64) -> Interval {
    match x.abs() {
        ..=1.5 => within(x.tan(), power_of_two(-11)),
        ..=PI => UNKNOWN,
        _ => FREE,
    }
}

#[inline(always)]
pub fn asin(x: f64) -> Interval {
    arc(x, || within(x.asin(), 6.81e-5))
}

#[inline(always)]
pub fn acos(x: f64) -> Interval {
    arc(x, || within(x.acos(), 6.77e-5))
}

#[inline(always)]
fn arc(x: f64, core: impl FnOnce() -> Interval) -> Interval {
    match x.abs() {
        x if x < F32.least_normal => FREE,
        ..=0.999 => core(),
        ..1.0 => UNKNOWN,
        _ => FREE,
    }
}

#[inline(always)]
pub fn sinh(x: f64) -> Interval {
    hyperbolic(x, || of_exponentials(x, x.sinh()))
}

#[inline(always)]
pub fn cosh(x: f64) -> Interval {
    hyperbolic(x, || of_exponentials(x, x.cosh()))
}

#[inline(always)]
pub fn tanh(x: f64) -> Interval {
    hyperbolic(x, || within(x.tanh(), 1e-5))
}

#[inline(always)]
fn hyperbolic(x: f64, core: impl FnOnce() -> Interval) -> Interval {
    match x.abs() {
        ..=LARGE_EXPONENT => core(),
        ..128.0 => UNKNOWN,
        _ => FREE,
    }
}

/// Each exponential may be off by over 2 + 2|x| parts in 2^24, and their mean is `cosh(x)`.
#[inline(always)]
fn of_exponentials(x: f64, exact: f64) -> Interval {
    within(
        exact,
        (2.0 + 2.0 * x.abs()) * power_of_two(-24) * most(exact.abs(), 1.0),
    )
}

#[inline(always)]
pub fn asinh(x: f64) -> Interval {
    match x {
        -0.5..=0.5 => within(reference::asinh(x), power_of_two(-21)),
        -16.0..=LARGE => within_ulps(reference::asinh(x), 3.0),
        // Below this the sum under the logarithm may cancel altogether.
        -4096.0..ROOT_OF_OVERFLOW => UNKNOWN,
        _ => FREE,
    }
}

#[inline(always)]
pub fn acosh(x: f64) -> Interval {
    match x {
        2.0..=LARGE => within_ulps(reference::acosh(x), 3.0),
        1.0..ROOT_OF_OVERFLOW => UNKNOWN,
        _ => FREE,
    }
}

#[inline(always)]
pub fn atanh(x: f64) -> Interval {
    match x.abs() {
        ..=0.25 => within(reference::atanh(x), power_of_two(-22)),
        ..1.0 => UNKNOWN,
        _ => FREE,
    }
}
