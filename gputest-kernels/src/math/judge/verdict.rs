//! Whether one result is allowed, and how far off it is.

use crate::math::interval::Interval;
use crate::math::scalar::Scalar;

/// What a function may do that an interval cannot say.
#[derive(Clone, Copy)]
pub struct Freedoms {
    /// Give a true zero the wrong sign.
    pub either_zero: bool,
    /// Take a subnormal for zero.
    pub flushing: bool,
}

impl Freedoms {
    pub const WGSL: Self = Self {
        either_zero: true,
        flushing: true,
    };
}

/// An interval whose ends are NaN asks for a NaN.
#[inline(always)]
pub fn accepts(allowed: &Interval, scalar: Scalar, found: f64, either_zero: bool) -> bool {
    // A zero that comes of underflow has the sign of the true value too.
    if !either_zero && found == 0.0 && allowed.exact.abs() < allowed.format.least_normal {
        return found.is_sign_negative() == allowed.exact.is_sign_negative()
            && allowed.contains(0.0);
    }
    if allowed.low <= found && found <= allowed.high && !allowed.skips(found) {
        // A float that had to be a whole number, or an f16, must not lie between two of those.
        return allowed.format.bias == scalar.format().bias
            || found == allowed.low
            || allowed.format.round_down(found) == found;
    }
    allowed.low.is_nan() && found.is_nan()
}

/// A result's error in ULPs, and its absolute error if it should be within ±1. Flushing is a
/// freedom of its own, which would hide every other error, so it counts as none.
#[inline(always)]
pub fn errors(allowed: &Interval, found: f64) -> [f64; 2] {
    let Interval { exact, format, .. } = *allowed;
    let error = (found - exact).abs();
    let flushed = found == 0.0 && exact.abs() < format.least_normal && allowed.contains(0.0);
    if flushed || !error.is_finite() {
        return [0.0; 2];
    }
    [
        error / format.ulp(exact),
        if exact.abs() <= 1.0 { error } else { 0.0 },
    ]
}
