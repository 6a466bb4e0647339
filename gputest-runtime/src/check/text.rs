//! Numbers as reports print them.

use super::scalar_type::ScalarType;

/// A value with all the digits that tell it from its neighbours.
pub(crate) fn exact(scalar: ScalarType, bits: u64) -> String {
    if let Some(integer) = scalar.integer(bits) {
        return integer.to_string();
    }
    let value = scalar.value(bits);
    if scalar == ScalarType::F64 {
        format!("{value:?}")
    } else {
        // An f32 holds every shorter float, and prints with fewer digits than an f64.
        format!("{:?}", value as f32)
    }
}

/// A value's bits, with as many hexadecimal digits as its type has.
pub(crate) fn hex(scalar: ScalarType, bits: u64) -> String {
    format!("0x{bits:0digits$x}", digits = 2 * scalar.size())
}

/// A measure, to four digits.
pub(crate) fn rough(x: f64) -> String {
    // Printing and parsing rounds to significant digits, and then no trailing zeros are printed.
    let rounded: f64 = format!("{x:.3e}").parse().unwrap_or(x);
    match x.abs() {
        1e3..1e7 => format!("{x:.0}"),
        0.0 | 1e-3..1e3 => format!("{rounded}"),
        _ => format!("{rounded:e}"),
    }
}

/// A number as an ordinal, such as `2nd` or `11th`.
pub(crate) fn ordinal(number: usize) -> String {
    let suffix = match (number % 100, number % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    };
    format!("{number}{suffix}")
}
