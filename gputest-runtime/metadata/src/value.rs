//! The values in a case name: words, which include numbers, and `[a,b]` lists.

/// The deepest nesting of lists.
pub const MAX_NESTING: usize = 8;

/// Why a text is not a value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ValueError {
    /// Neither a word nor a list.
    #[error("`{0}` cannot be a value: use letters, digits and `_.+-|`, or a list such as [1,2]")]
    Word(String),
    /// Deeper than [`MAX_NESTING`].
    #[error("lists are nested more than {MAX_NESTING} deep")]
    Nesting,
}

/// Checks a value against the grammar.
pub fn check(value: &str) -> Result<(), ValueError> {
    check_at_depth(value, 0)
}

fn check_at_depth(value: &str, depth: usize) -> Result<(), ValueError> {
    let Some(items) = items(value) else {
        if value.is_empty() || !value.chars().all(is_word_char) {
            return Err(ValueError::Word(value.to_owned()));
        }
        return Ok(());
    };
    if depth == MAX_NESTING {
        return Err(ValueError::Nesting);
    }
    for item in items {
        check_at_depth(item, depth + 1)?;
    }
    Ok(())
}

/// Whether a word may hold this character.
pub fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '.' | '+' | '-' | '|')
}

/// The items of a list, or `None` for a word.
pub fn items(value: &str) -> Option<impl Iterator<Item = &str>> {
    let inside = value.strip_prefix('[')?.strip_suffix(']')?;
    Some(split_commas(inside))
}

/// Splits at the commas that no bracket encloses. An empty text has no parts.
pub fn split_commas(text: &str) -> impl Iterator<Item = &str> {
    // Filters split every name of a catalog, so this is an iterator that allocates nothing.
    let mut rest = if text.is_empty() { None } else { Some(text) };
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let mut depth = 0_isize;
        for (offset, byte) in text.bytes().enumerate() {
            match byte {
                // Braces enclose the alternatives of a glob in a term.
                b'[' | b'{' => depth += 1,
                b']' | b'}' => depth -= 1,
                b',' if depth == 0 => {
                    rest = Some(&text[offset + 1..]);
                    return Some(&text[..offset]);
                }
                _ => {}
            }
        }
        Some(text)
    })
}

/// Whether two values are the same, with numbers compared by value.
///
/// `0.0` and `-0.0` differ, since they are different inputs to a kernel.
pub fn same(a: &str, b: &str) -> bool {
    if a == b {
        return true;
    }
    if let (Some(a_items), Some(mut b_items)) = (items(a), items(b)) {
        for a_item in a_items {
            match b_items.next() {
                Some(b_item) if same(a_item, b_item) => {}
                _ => return false,
            }
        }
        return b_items.next().is_none();
    }
    // Integers first: f64 cannot tell large ones apart.
    if let (Ok(a), Ok(b)) = (a.parse::<i128>(), b.parse::<i128>()) {
        return a == b;
    }
    match (number(a), number(b)) {
        (Some(a), Some(b)) => a.to_bits() == b.to_bits(),
        _ => false,
    }
}

/// The finite number that a word spells.
pub fn number(word: &str) -> Option<f64> {
    word.parse().ok().filter(|number: &f64| number.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_compare_by_value() {
        for (a, b) in [
            ("0.000001", "1e-6"),
            ("1", "1.0"),
            ("[1.0,[02]]", "[1,[2]]"),
            ("NaN", "NaN"),
        ] {
            assert!(same(a, b), "{a} {b}");
        }
        let large = ("9007199254740993", "9007199254740992");
        for (a, b) in [
            ("0.0", "-0.0"),
            ("[1]", "[1,1]"),
            ("[1,1]", "[1]"),
            ("[1]", "1"),
            large,
        ] {
            assert!(!same(a, b), "{a} {b}");
        }
    }

    #[test]
    fn nesting_is_limited() {
        let nested = |depth| format!("{}1{}", "[".repeat(depth), "]".repeat(depth));
        assert_eq!(check(&nested(MAX_NESTING)), Ok(()));
        assert_eq!(check(&nested(MAX_NESTING + 1)), Err(ValueError::Nesting));
        assert!(check("[1],[2]").is_err());
    }
}
