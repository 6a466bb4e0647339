//! Numbers as reports print them.

use super::kind::Kind;

/// A value with all the digits that tell it from its neighbours.
pub(super) fn exact(kind: Kind, bits: u64) -> String {
    match kind.integer(bits) {
        Some(integer) => integer.to_string(),
        None if kind == Kind::F64 => format!("{:?}", kind.value(bits)),
        None => format!("{:?}", kind.value(bits) as f32),
    }
}

pub(super) fn hex(kind: Kind, bits: u64) -> String {
    format!("0x{bits:0digits$x}", digits = 2 * kind.size())
}

/// A measure, to four digits.
pub(super) fn rough(x: f64) -> String {
    let rounded: f64 = format!("{x:.3e}").parse().unwrap_or(x);
    match x.abs() {
        1e3..1e7 => format!("{x:.0}"),
        0.0 | 1e-3..1e3 => format!("{rounded}"),
        _ => format!("{rounded:e}"),
    }
}

/// Such as `2nd` and `11th`.
pub(super) fn ordinal(number: usize) -> String {
    let suffix = match (number % 100, number % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    };
    format!("{number}{suffix}")
}
