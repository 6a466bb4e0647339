//! The formats that wgpu 31 gives `debugPrintf`: `%[width][.precision]specifier`.

use super::MOST_ARGUMENTS;

/// A width or a precision has at most this many digits, which bounds the length of a line.
const MOST_DIGITS: usize = 2;

/// The type of a value that can be printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is named as in WGSL")]
pub enum ArgumentType {
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
}

impl ArgumentType {
    pub(super) fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// The types that a format asks for, with `f32` for any float. The error says what is wrong with it.
pub(super) fn argument_types(format: &str) -> Result<Vec<ArgumentType>, String> {
    let mut types = Vec::new();
    let mut rest = format;
    while let Some((_, after)) = rest.split_once('%') {
        if let Some(after_percent) = after.strip_prefix('%') {
            rest = after_percent;
            continue;
        }
        rest = after_digits(after)?;
        if let Some(precision) = rest.strip_prefix('.') {
            rest = after_digits(precision)?;
        }
        types.push(match rest.as_bytes() {
            [b'd' | b'i', ..] => ArgumentType::I32,
            [b'o' | b'u' | b'x' | b'X', ..] => ArgumentType::U32,
            [b'e' | b'E' | b'f' | b'F' | b'g' | b'G', ..] => ArgumentType::F32,
            [b'l', b'd', ..] => ArgumentType::I64,
            [b'l', b'u' | b'x', ..] => ArgumentType::U64,
            _ => {
                return Err(
                    "in a format, each `%` must lead to one of d, i, o, u, x, X, e, E, f, F, g, G, \
                     ld, lu, lx and %"
                        .to_owned(),
                );
            }
        });
    }
    if types.len() > MOST_ARGUMENTS {
        return Err(format!(
            "one call may print at most {MOST_ARGUMENTS} values"
        ));
    }
    Ok(types)
}

fn after_digits(text: &str) -> Result<&str, String> {
    let rest = text.trim_start_matches(|character: char| character.is_ascii_digit());
    let digits = text[..text.len() - rest.len()].trim_start_matches('0');
    if digits.len() > MOST_DIGITS {
        return Err("in a format, a width or a precision must be under 100".to_owned());
    }
    Ok(rest)
}
