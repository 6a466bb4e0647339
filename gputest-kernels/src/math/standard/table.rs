//! The results that C99's Annex F and OpenCL C prescribe, read from `edge-cases.tsv`.

use std::f64::consts::PI;
use std::sync::LazyLock;

use gputest_runtime::prelude::*;

use super::StandardFunction;
use crate::math::word::Word;

/// A row of the table is one call, and the only right answer to it.
#[derive(Clone, Debug)]
pub(crate) struct EdgeRow {
    pub function: StandardFunction,
    pub arguments: Vec<EdgeValue>,
    pub results: Vec<EdgeValue>,
    /// This is the clause that prescribes it.
    pub source: &'static str,
    /// This is WGSL's builtin or operator for the function, if it has one.
    pub builtin: Option<&'static str>,
    /// This says whether OpenCL's own edge test has the row.
    pub in_opencl_test: bool,
    pub promise: Promise,
}

/// This is what WGSL promises of its own builtin on a row's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Promise {
    /// Any result conforms, or there is no builtin.
    Nothing,
    /// Only the builtin's usual bound applies.
    Bounded,
    /// The value must be exact, though a zero may have either sign.
    ExactValue,
}

/// This is an argument or a result. Most rows are about a class of values, such as "just over 1",
/// whose member differs between types.
#[derive(Clone, Copy, Debug)]
pub(crate) enum EdgeValue {
    Float(f32, f16),
    Integer(i32),
}

/// These magnitudes, as the table spells them, stand for another value in f16.
const IN_F16: [(&str, f64); 13] = [
    ("0x1p-149", f16::MIN_POSITIVE_SUBNORMAL.to_f64_const()),
    ("0x1p-126", f16::MIN_POSITIVE.to_f64_const()),
    // This is normal, but too small to change 1 when taken from it.
    ("0x1p-30", 1.0 / 8192.0),
    ("0x1.fffffep-2", 0.5 - 1.0 / 4096.0),
    ("0x1.fffffep-1", 1.0 - 1.0 / 2048.0),
    ("0x1.000002p+0", 1.0 + 1.0 / 1024.0),
    // These are the last half-integer, and the end of the consecutive integers.
    ("8388607.5", 1023.5),
    ("16777216", 2048.0),
    ("0x1.fffffep+127", f16::MAX.to_f64_const()),
    ("0x1.921fb6p-1", PI * 0.25),
    ("0x1.921fb6p+0", PI * 0.5),
    ("0x1.2d97c8p+1", PI * 0.75),
    ("0x1.921fb6p+1", PI),
];

/// This holds every row, grouped by function.
static ROWS: LazyLock<Vec<EdgeRow>> = LazyLock::new(|| {
    let mut rows = Vec::new();
    // The first line names the columns.
    for line in include_str!("edge-cases.tsv").lines().skip(1) {
        match EdgeRow::parse(line) {
            Some(row) => rows.push(row),
            None => panic!("this line of edge-cases.tsv cannot be read: {line}"),
        }
    }
    rows
});

pub(crate) fn rows_of(function: StandardFunction) -> impl Iterator<Item = &'static EdgeRow> {
    ROWS.iter().filter(move |row| row.function == function)
}

/// Returns WGSL's builtin or operator for the function, if it has one.
pub(crate) fn builtin_of(function: StandardFunction) -> Option<&'static str> {
    rows_of(function).find_map(|row| row.builtin)
}

/// Returns the arguments of the rows on which `builtin` has only its usual bound, one word each.
pub(crate) fn bounded_arguments(builtin: &str, float: Word) -> Vec<u32> {
    let mut words = Vec::new();
    for row in ROWS.iter() {
        if row.builtin == Some(builtin) && row.promise == Promise::Bounded {
            for argument in &row.arguments {
                words.push(float.encode(argument.get(float)));
            }
        }
    }
    words
}

impl EdgeRow {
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
        let builtin = match builtin {
            "-" => None,
            name => Some(name),
        };
        let promise = match promise {
            "none" | "free" => Promise::Nothing,
            "bounded" => Promise::Bounded,
            "value" => Promise::ExactValue,
            _ => return None,
        };
        Some(Self {
            function,
            arguments: EdgeValue::parse_list(arguments, function.parameters().contains(&"n"))?,
            results: EdgeValue::parse_list(results, function.gives_integer())?,
            source,
            builtin,
            in_opencl_test: in_opencl_test == "yes",
            promise,
        })
    }
}

impl EdgeValue {
    /// Reads values that are separated by commas. No function has an integer in another position
    /// than the second.
    fn parse_list(list: &str, second_is_integer: bool) -> Option<Vec<Self>> {
        let mut values = Vec::new();
        for (index, text) in list.split(',').enumerate() {
            if index == 1 && second_is_integer {
                values.push(Self::Integer(text.parse().ok()?));
            } else {
                values.push(Self::parse_float(text)?);
            }
        }
        Some(values)
    }

    fn parse_float(text: &str) -> Option<Self> {
        let spelling = text.trim_start_matches(['+', '-']);
        let magnitude: f64 = match spelling.parse() {
            Ok(decimal) => decimal,
            Err(_) => parse_hex(spelling)?,
        };
        let single = magnitude as f32;
        let half = in_f16(spelling, magnitude)?;
        if text.starts_with('-') {
            Some(Self::Float(-single, -half))
        } else {
            Some(Self::Float(single, half))
        }
    }

    /// Returns the exact value, where floats are of the type `float`.
    pub fn get(self, float: Word) -> f64 {
        match self {
            Self::Float(_, half) if float == Word::F16 => half.widen(),
            Self::Float(single, _) => single.widen(),
            Self::Integer(integer) => integer.widen(),
        }
    }

    /// Shows `value` as a number of the same kind as this one. A zero or an infinity has its sign.
    pub fn show(self, value: f64) -> String {
        match self {
            Self::Integer(_) => format!("{value}"),
            Self::Float(..) if value == 0.0 || value.is_infinite() => format!("{value:+}"),
            Self::Float(..) => format!("{:?}", value as f32),
        }
    }
}

/// Returns the f16 that a magnitude of the table stands for.
fn in_f16(spelling: &str, magnitude: f64) -> Option<f16> {
    for (listed, replacement) in IN_F16 {
        if listed == spelling {
            return Some(f16::nearest(replacement));
        }
    }
    // Rounding could move the value out of the class that its row is about.
    let half = f16::nearest(magnitude);
    if half.is_nan() || half.widen() == magnitude {
        Some(half)
    } else {
        None
    }
}

/// Reads a hexadecimal float of C, such as `0x1.8p-3`.
fn parse_hex(text: &str) -> Option<f64> {
    let (digits, exponent) = text.strip_prefix("0x")?.split_once('p')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let significand = u32::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    // Dropping the point multiplied the value by 2^4 for each digit after it.
    let exponent = exponent.parse::<i32>().ok()? - 4 * fraction.len() as i32;
    Some(f64::from(significand) * 2f64.powi(exponent))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_function_has_rows_of_its_own_shape() {
        assert_eq!(ROWS.len(), 836);
        assert_eq!(StandardFunction::ALL.len(), 61);
        for function in StandardFunction::ALL {
            let first = rows_of(function).next().expect("a row");
            for row in rows_of(function) {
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
        assert_eq!(
            bounded_arguments("fract", Word::F32),
            [0xb080_0000, 0x8080_0000]
        );
        assert_eq!(
            bounded_arguments("pow", Word::F16)[..4],
            [0x3c00, 0, 0x3c00, 0x8000]
        );
        assert!(bounded_arguments("floor", Word::F32).is_empty());
    }

    #[test]
    fn values_keep_their_class_in_both_types() {
        let bits = |text| match EdgeValue::parse_float(text) {
            Some(EdgeValue::Float(single, half)) => Some((single.to_bits(), half.to_bits())),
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
