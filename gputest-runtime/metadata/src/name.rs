//! Case names: `FAMILY(key=value,...)`, or `FAMILY` alone.

use crate::value::{self, ValueError};

/// The longest name, in bytes.
pub const MAX_NAME_LEN: usize = 1024;

/// A case name split into its family and its parameters. Splitting allocates nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name<'a> {
    /// The text before the parenthesis.
    pub family: &'a str,
    /// The text between the parentheses.
    pub params: &'a str,
}

/// Why a text is not a case name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NameError {
    /// It is longer than [`MAX_NAME_LEN`].
    #[error("the name is {0} bytes long, and the limit is {MAX_NAME_LEN}")]
    TooLong(usize),
    /// A family or key that is not an identifier.
    #[error(
        "`{0}` cannot be a family or key: use letters, digits and `_`, and start with no digit"
    )]
    Identifier(String),
    /// It is not of the form `FAMILY(key=value,...)`.
    #[error("a name has the form FAMILY or FAMILY(key=value,...)")]
    Shape,
    /// One key is given twice.
    #[error("the key `{0}` appears twice")]
    RepeatedKey(String),
    /// A value outside the grammar.
    #[error(transparent)]
    Value(#[from] ValueError),
}

impl<'a> Name<'a> {
    /// Splits a name that is known to be well formed.
    pub fn split(name: &'a str) -> Self {
        match name.split_once('(') {
            Some((family, rest)) => Self {
                family,
                params: rest.strip_suffix(')').unwrap_or(rest),
            },
            None => Self {
                family: name,
                params: "",
            },
        }
    }

    /// Splits a name, after checking it against the grammar and its limits.
    pub fn parse(text: &'a str) -> Result<Self, NameError> {
        if text.len() > MAX_NAME_LEN {
            return Err(NameError::TooLong(text.len()));
        }
        let name = Self::split(text);
        check_identifier(name.family)?;
        let has_parenthesis = name.family != text;
        if has_parenthesis && (!text.ends_with(')') || name.params.is_empty()) {
            return Err(NameError::Shape);
        }
        for (index, part) in value::split_commas(name.params).enumerate() {
            let (key, value) = part.split_once('=').ok_or(NameError::Shape)?;
            check_identifier(key)?;
            value::check(value)?;
            if name.pairs().take(index).any(|(earlier, _)| earlier == key) {
                return Err(NameError::RepeatedKey(key.to_owned()));
            }
        }
        Ok(name)
    }

    /// The keys and values, in order.
    pub fn pairs(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        value::split_commas(self.params).filter_map(|part| part.split_once('='))
    }

    /// The value that the name spells out for `key`.
    pub fn get(&self, key: &str) -> Option<&'a str> {
        self.pairs()
            .find(|(found, _)| *found == key)
            .map(|(_, value)| value)
    }
}

/// Writes the name of a family with these keys and values.
pub fn join<'a>(family: &str, pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let mut name = family.to_owned();
    let mut has_params = false;
    for (key, value) in pairs {
        name.push(if has_params { ',' } else { '(' });
        name.extend([key, "=", value]);
        has_params = true;
    }
    if has_params {
        name.push(')');
    }
    name
}

/// Checks a family or a key.
pub fn check_identifier(text: &str) -> Result<(), NameError> {
    let starts_well = text.starts_with(|c: char| c.is_alphabetic() || c == '_');
    if starts_well && text.chars().all(|c| c.is_alphanumeric() || c == '_') {
        Ok(())
    } else {
        Err(NameError::Identifier(text.to_owned()))
    }
}

/// The name that nextest sees for a case on a device.
pub fn on_device(label: &str, name: &str) -> String {
    format!("{label}::{name}")
}

/// The device label and the case name in what [`on_device`] wrote.
pub fn split_device(test: &str) -> Option<(&str, &str)> {
    test.split_once("::")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commas_inside_lists_do_not_split_parameters() {
        let name = Name::parse("MUL_MAT(type_a=q4_K,bs=[1,[2,3]],eps=1e-6)").unwrap();
        let pairs: Vec<_> = name.pairs().collect();
        assert_eq!(
            pairs,
            [("type_a", "q4_K"), ("bs", "[1,[2,3]]"), ("eps", "1e-6")]
        );
        assert_eq!(
            join(name.family, pairs),
            "MUL_MAT(type_a=q4_K,bs=[1,[2,3]],eps=1e-6)"
        );
        assert_eq!(join("ADD", []), "ADD");
    }

    #[test]
    fn malformed_names_are_refused() {
        for text in [
            "",
            "1a",
            "a()",
            "a(n=1",
            "a(n)",
            "a(n=)",
            "a(n=1,)",
            "a(n=1,n=2)",
            "a(n=1 )",
        ] {
            assert!(Name::parse(text).is_err(), "{text}");
        }
        let long = format!("a(n={})", "1".repeat(MAX_NAME_LEN));
        assert_eq!(
            Name::parse(&long),
            Err(NameError::TooLong(MAX_NAME_LEN + 5))
        );
    }
}
