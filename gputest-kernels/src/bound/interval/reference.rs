//! The inverse hyperbolic functions in `f64`, for arguments of f32's range. The standard library's
//! lose accuracy near ±1, and take a long way round for the many tiny and huge arguments.

use crate::bound::format::power_of_two;

/// Under this, x^3 is lost beside x.
const TINY: f64 = power_of_two(-27);

#[inline(always)]
pub fn asinh(x: f64) -> f64 {
    let magnitude = match x.abs() {
        x @ ..TINY => x,
        x @ ..2.0 => (x + x * x / (1.0 + (x * x + 1.0).sqrt())).ln_1p(),
        x => (x + (x * x + 1.0).sqrt()).ln(),
    };
    magnitude.copysign(x)
}

#[inline(always)]
pub fn acosh(x: f64) -> f64 {
    let root = ((x - 1.0) * (x + 1.0)).sqrt();
    if x < 2.0 {
        (x - 1.0 + root).ln_1p()
    } else {
        (x + root).ln()
    }
}

#[inline(always)]
pub fn atanh(x: f64) -> f64 {
    match x.abs() {
        ..TINY => x,
        magnitude => (0.5 * (2.0 * magnitude / (1.0 - magnitude)).ln_1p()).copysign(x),
    }
}
