//! Values that are written into a case's name and parsed back from it.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::{Mutex, PoisonError};

use gputest_metadata::value;
use half::{bf16, f16};

/// A value that can stand in a case's name.
///
/// A case is built from its name alone, so `parse_value` must give back what `write_value` was
/// given. Derive it for an enum without fields, or implement it:
///
/// ```
/// use gputest_runtime::prelude::*;
///
/// #[derive(Clone)]
/// struct Tile(u32, u32);
///
/// impl Param for Tile {
///     fn write_value(&self, text: &mut String) {
///         text.push_str(&format!("{}x{}", self.0, self.1));
///     }
///     fn parse_value(text: &str) -> Option<Self> {
///         let (rows, columns) = text.split_once('x')?;
///         Some(Self(rows.parse().ok()?, columns.parse().ok()?))
///     }
///     fn accepted_values() -> String {
///         "a size such as 16x8".to_owned()
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be written into a case's name",
    note = "a parameter is a number, a bool, a string, an array or Vec of those, or an enum with \
            `#[derive(Param)]`; a struct with `#[derive(Params)]` goes in `cases(..)`"
)]
pub trait Param: Clone + 'static {
    /// Appends the value: a word of letters, digits and `_.+-|`, or a list such as `[1,2]`.
    fn write_value(&self, text: &mut String);

    /// The value that `text` spells, if any.
    fn parse_value(text: &str) -> Option<Self>;

    /// Completes the sentence "it must be ...", for a value that does not parse.
    fn accepted_values() -> String;
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl Param for $type {
            fn write_value(&self, text: &mut String) {
                let _infallible = write!(text, "{self}");
            }
            fn parse_value(text: &str) -> Option<Self> {
                if let Ok(integer) = text.parse() {
                    return Some(integer);
                }
                whole_number(text)?.try_into().ok()
            }
            fn accepted_values() -> String {
                format!("an integer from {} to {}", Self::MIN, Self::MAX)
            }
        }
    )*};
}

integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

/// The integer in a spelling such as `1.0` or `1e3`, where f64 cannot have rounded it.
fn whole_number(text: &str) -> Option<i64> {
    let number = value::number(text)?;
    // From this size on, not every integer is an f64.
    let first_inexact = 2_f64.powi(f64::MANTISSA_DIGITS.cast_signed());
    if number.fract() != 0.0 || number.abs() >= first_inexact {
        return None;
    }
    Some(number as i64)
}

macro_rules! floats {
    ($($type:ty)*) => {$(
        impl Param for $type {
            fn write_value(&self, text: &mut String) {
                // `Debug` gives the fewest digits that parse back, with an exponent where it helps.
                let _infallible = write!(text, "{self:?}");
            }
            fn parse_value(text: &str) -> Option<Self> {
                text.parse().ok().filter(|parsed: &Self| in_range(text, f64::from(*parsed)))
            }
            fn accepted_values() -> String {
                concat!("a number in the range of ", stringify!($type), ", inf, -inf or NaN").into()
            }
        }
    )*};
}

floats!(f16 bf16 f32 f64);

/// Whether `text` became `parsed` without overflowing to infinity or underflowing to zero.
fn in_range(text: &str, parsed: f64) -> bool {
    let mantissa = text.split(['e', 'E']).next().unwrap_or(text);
    let spells_nonzero = mantissa.contains(|c| matches!(c, '1'..='9'));
    let is_zero_or_infinite = parsed == 0.0 || parsed.is_infinite();
    !(spells_nonzero && is_zero_or_infinite)
}

impl Param for bool {
    fn write_value(&self, text: &mut String) {
        text.push(if *self { '1' } else { '0' });
    }
    fn parse_value(text: &str) -> Option<Self> {
        find_variant(text, [("0", false), ("1", true)])
    }
    fn accepted_values() -> String {
        "0 or 1".to_owned()
    }
}

impl Param for String {
    fn write_value(&self, text: &mut String) {
        text.push_str(self);
    }
    fn parse_value(text: &str) -> Option<Self> {
        if text.is_empty() || !text.chars().all(value::is_word_char) {
            return None;
        }
        Some(text.to_owned())
    }
    fn accepted_values() -> String {
        "a word of letters, digits and `_.+-|`".to_owned()
    }
}

impl Param for &'static str {
    fn write_value(&self, text: &mut String) {
        text.push_str(self);
    }
    fn parse_value(text: &str) -> Option<Self> {
        // Each word is leaked once, so that a worker's memory stays flat.
        static WORDS: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
        let mut words = WORDS.lock().unwrap_or_else(PoisonError::into_inner);
        if !words.contains(text) {
            words.insert(String::parse_value(text)?.leak());
        }
        words.get(text).copied()
    }
    fn accepted_values() -> String {
        String::accepted_values()
    }
}

impl<T: Param> Param for Vec<T> {
    fn write_value(&self, text: &mut String) {
        write_list(self, text);
    }
    fn parse_value(text: &str) -> Option<Self> {
        value::items(text)?.map(T::parse_value).collect()
    }
    fn accepted_values() -> String {
        format!("a list in brackets, each item {}", T::accepted_values())
    }
}

impl<T: Param, const N: usize> Param for [T; N] {
    fn write_value(&self, text: &mut String) {
        write_list(self, text);
    }
    fn parse_value(text: &str) -> Option<Self> {
        Vec::parse_value(text)?.try_into().ok()
    }
    fn accepted_values() -> String {
        format!("a list of {N} in brackets, each {}", T::accepted_values())
    }
}

fn write_list(items: &[impl Param], text: &mut String) {
    text.push('[');
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            text.push(',');
        }
        item.write_value(text);
    }
    text.push(']');
}

/// The variant whose word is `text`, or else is the same number.
pub fn find_variant<T, const N: usize>(text: &str, variants: [(&str, T); N]) -> Option<T> {
    // Two variants may be spellings of one number, and then each must find itself.
    let mut same_number = None;
    for (word, variant) in variants {
        if word == text {
            return Some(variant);
        }
        if same_number.is_none() && value::same(word, text) {
            same_number = Some(variant);
        }
    }
    same_number
}

/// A value as a name spells it.
pub(super) fn spell(value: &impl Param) -> String {
    let mut text = String::new();
    value.write_value(&mut text);
    text
}
