//! The results that C99's Annex F and OpenCL C prescribe, read from `edge-cases.tsv`.

use std::f64::consts::PI;
use std::fmt;
use std::sync::LazyLock;

use gputest_runtime::prelude::*;

use super::StandardFunction;
use crate::math::scalar::Scalar;

/// One call, and the only right answer to it.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub function: StandardFunction,
    pub arguments: Vec<Value>,
    pub results: Vec<Value>,
    /// The clause that prescribes it.
    pub source: &'static str,
    /// WGSL's builtin or operator for the function.
    pub builtin: Option<&'static str>,
    /// Whether OpenCL's own edge test has it.
    pub in_opencl_test: bool,
    pub promise: Promise,
}

/// What WGSL promises of its own builtin on a row's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Promise {
    /// Any result conforms, or there is no builtin.
    Nothing,
    /// Only the builtin's usual bound.
    Bounded,
    /// The exact value, though a zero may have either sign.
    Value,
}

/// An argument or a result. Most rows are about a class of values, such as "just over 1", whose
/// member differs between types.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Value {
    Float(f32, f16),
    Integer(i32),
}

/// The magnitudes that stand for something else in f16, as the table spells them.
const IN_F16: [(&str, f64); 13] = [
    ("0x1p-149", f16::MIN_POSITIVE_SUBNORMAL.to_f64_const()),
    ("0x1p-126", f16::MIN_POSITIVE.to_f64_const()),
    // Normal, but too small to change 1 when taken from it.
    ("0x1p-30", 1.0 / 8192.0),
    ("0x1.fffffep-2", 0.5 - 1.0 / 4096.0),
    ("0x1.fffffep-1", 1.0 - 1.0 / 2048.0),
    ("0x1.000002p+0", 1.0 + 1.0 / 1024.0),
    // The last half-integer, and the end of the consecutive integers.
    ("8388607.5", 1023.5),
    ("16777216", 2048.0),
    ("0x1.fffffep+127", f16::MAX.to_f64_const()),
    ("0x1.921fb6p-1", PI * 0.25),
    ("0x1.921fb6p+0", PI * 0.5),
    ("0x1.2d97c8p+1", PI * 0.75),
    ("0x1.921fb6p+1", PI),
];

static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let lines = include_str!("edge-cases.tsv").lines().skip(1);
    lines
        .map(|line| Row::parse(line).unwrap_or_else(|| panic!("bad edge case: {line}")))
        .collect()
});

/// Every row, grouped by function.
fn rows() -> &'static [Row] {
    &ROWS
}

/// The arguments of the rows on which WGSL holds `builtin` only to its usual bound, one word each.
pub(crate) fn bounded_arguments(builtin: &str, float: Scalar) -> impl Iterator<Item = u32> {
    let bounded = move |row: &&Row| row.builtin == Some(builtin) && row.promise == Promise::Bounded;
    let arguments = rows().iter().filter(bounded).flat_map(|row| &row.arguments);
    arguments.map(move |value| float.encode(value.get(float)))
}

impl StandardFunction {
    pub(crate) fn rows(self) -> impl Iterator<Item = &'static Row> {
        rows().iter().filter(move |row| row.function == self)
    }

    pub(crate) fn builtin(self) -> Option<&'static str> {
        self.rows().find_map(|row| row.builtin)
    }
}

impl Row {
    fn parse(line: &'static str) -> Option<Self> {
        let columns: Vec<_> = line.split('\t').collect();
        let [
            function,
            arguments,
            results,
            source,
            _,
            in_opencl_test,
            builtin,
            promise,
        ] = columns[..]
        else {
            return None;
        };
        let function = StandardFunction::parse_value(function)?;
        let values = |list: &str, second_is_integer: bool| -> Option<Vec<Value>> {
            let parse = |(place, text): (usize, &str)| match place {
                1 if second_is_integer => text.parse().ok().map(Value::Integer),
                _ => Value::parse_float(text),
            };
            list.split(',').enumerate().map(parse).collect()
        };
        Some(Self {
            function,
            arguments: values(arguments, function.parameters().contains(&"n"))?,
            results: values(results, function.gives_integer())?,
            source,
            builtin: (builtin != "-").then_some(builtin),
            in_opencl_test: in_opencl_test == "yes",
            promise: match promise {
                "none" | "free" => Promise::Nothing,
                "bounded" => Promise::Bounded,
                "value" => Promise::Value,
                _ => return None,
            },
        })
    }
}

impl Value {
    fn parse_float(text: &str) -> Option<Self> {
        let magnitude = text.trim_start_matches(['+', '-']);
        let single = magnitude.parse().ok().or_else(|| parse_hex(magnitude))?;
        let half = match IN_F16.iter().find(|(spelling, _)| *spelling == magnitude) {
            Some(&(_, half)) => f16::nearest(half),
            None => Some(f16::nearest(single)).filter(|h| h.is_nan() || h.widen() == single)?,
        };
        let single = single as f32;
        Some(if text.starts_with('-') {
            Self::Float(-single, -half)
        } else {
            Self::Float(single, half)
        })
    }

    /// Its exact value where floats are of type `float`.
    pub fn get(self, float: Scalar) -> f64 {
        match self {
            Self::Float(_, half) if float == Scalar::F16 => half.widen(),
            Self::Float(single, _) => single.widen(),
            Self::Integer(integer) => integer.widen(),
        }
    }

    /// Shows `value`, which stands in this one's place, with the sign of a zero or an infinity.
    pub fn show(self, value: f64) -> impl fmt::Display {
        fmt::from_fn(move |f| match self {
            Self::Integer(_) => write!(f, "{value}"),
            Self::Float(..) if value == 0.0 || value.is_infinite() => write!(f, "{value:+}"),
            Self::Float(..) => write!(f, "{:?}", value as f32),
        })
    }
}

/// Reads C's `0x1.8p-3`.
fn parse_hex(text: &str) -> Option<f64> {
    let (digits, exponent) = text.strip_prefix("0x")?.split_once('p')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let digits = u32::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = exponent.parse::<i32>().ok()? - 4 * fraction.len() as i32;
    Some(f64::from(digits) * 2f64.powi(exponent))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_function_has_rows_of_its_own_shape() {
        assert_eq!((rows().len(), StandardFunction::ALL.len()), (836, 61));
        for function in StandardFunction::ALL {
            let first = function.rows().next().expect("a row");
            for row in function.rows() {
                let shape = match function {
                    StandardFunction::Normalize => (row.results.len(), row.arguments.len()),
                    _ => (function.parameters().len(), first.results.len()),
                };
                assert_eq!((row.arguments.len(), row.results.len()), shape, "{row:?}");
                assert_eq!(row.builtin, first.builtin, "{row:?}");
            }
        }
    }

    #[test]
    fn bounded_rows_are_whole_rows_of_words() {
        let words = |builtin, float| Vec::from_iter(bounded_arguments(builtin, float));
        assert_eq!(words("fract", Scalar::F32), [0xb080_0000, 0x8080_0000]);
        assert_eq!(words("pow", Scalar::F16)[..4], [0x3c00, 0, 0x3c00, 0x8000]);
        assert!(words("floor", Scalar::F32).is_empty());
    }

    #[test]
    fn values_keep_their_class_in_both_types() {
        let bits = |text| match Value::parse_float(text) {
            Some(Value::Float(single, half)) => Some((single.to_bits(), half.to_bits())),
            _ => None,
        };
        assert_eq!(bits("-0"), Some((0x8000_0000, 0x8000)));
        assert_eq!(bits("-inf"), Some((0xff80_0000, 0xfc00)));
        assert_eq!(bits("0x1p-149"), Some((1, 1)));
        assert_eq!(bits("-0x1.000002p+0"), Some((0xbf80_0001, 0xbc01)));
        assert_eq!(bits("0x1.fffffep-2"), Some((0x3eff_ffff, 0x37ff)));
        assert_eq!(bits("0x1.fffffep+127"), Some((0x7f7f_ffff, 0x7bff)));
        assert_eq!(bits("0x1.921fb6p+1"), Some((0x4049_0fdb, 0x4248)));
        assert_eq!(bits("0.1"), None, "it would be rounded");
    }
}
