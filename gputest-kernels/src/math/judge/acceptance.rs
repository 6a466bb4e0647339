//! Decides whether one result is allowed, and measures its error.

use crate::bound::interval::Interval;
use crate::math::word::Word;

/// These are the liberties that a function may take, and that an interval cannot express.
#[derive(Clone, Copy)]
pub struct Freedoms {
    /// A zero may have the wrong sign.
    pub either_zero: bool,
    /// A subnormal may be treated as zero.
    pub flushing: bool,
}

impl Freedoms {
    pub const WGSL: Self = Self {
        either_zero: true,
        flushing: true,
    };
}

/// Returns whether `found` is an allowed result. An interval whose ends are NaN allows only NaN.
#[inline(always)]
pub fn accepts(allowed: &Interval, result_type: Word, found: f64, either_zero: bool) -> bool {
    // A zero that comes from underflow must have the sign of the true value too.
    if !either_zero && found == 0.0 && allowed.exact.abs() < allowed.format.least_normal {
        return found.is_sign_negative() == allowed.exact.is_sign_negative()
            && allowed.contains(0.0);
    }
    if allowed.low <= found && found <= allowed.high && !allowed.skips(found) {
        // A float that had to be a whole number, or an f16, must not lie between two of those.
        return allowed.format.bias == result_type.format().bias
            || found == allowed.low
            || allowed.format.round_down(found) == found;
    }
    allowed.low.is_nan() && found.is_nan()
}

/// This is the distance of a result from the true value, measured in two ways.
#[derive(Clone, Copy, Default)]
pub struct ResultError {
    pub ulps: f64,
    /// The absolute error is counted only if the true value is within ±1, and is otherwise 0.
    pub absolute: f64,
}

impl ResultError {
    #[inline(always)]
    pub fn measure(allowed: &Interval, found: f64) -> Self {
        let Interval { exact, format, .. } = *allowed;
        let error = (found - exact).abs();
        // An allowed flush can be millions of ULPs, which would hide every other error.
        let flushed = found == 0.0 && exact.abs() < format.least_normal && allowed.contains(0.0);
        if flushed || !error.is_finite() {
            return Self::default();
        }
        Self {
            ulps: error / format.ulp(exact),
            absolute: if exact.abs() <= 1.0 { error } else { 0.0 },
        }
    }
}
