//! A function's keys, and the values that a name gives them.

use gputest_metadata::catalog::Key;

use super::error::{Problem, Result};
use super::param::{Param, spell};

/// A function's keys, in order.
pub struct Keys(pub(super) Vec<Key>);

impl Keys {
    /// Adds a key that every name spells out.
    pub fn required(&mut self, name: &str) {
        self.0.push(Key {
            name: name.to_owned(),
            default: None,
        });
    }

    /// Adds a key that names leave out while it has this value.
    pub fn with_default(&mut self, name: &str, default: String) {
        self.0.push(Key {
            name: name.to_owned(),
            default: Some(default),
        });
    }
}

/// Reads the values of one name, in the order of the function's keys.
pub struct ValueReader<'a> {
    /// Each key, with its value as the name spells it.
    pub(super) given: &'a [(&'a str, &'a str)],
    /// The values that have been read so far, each as its type spells it.
    pub(super) canonical: Vec<String>,
}

impl ValueReader<'_> {
    /// Parses the next value.
    pub fn read<T: Param>(&mut self) -> Result<T> {
        let (key, text) = self.given[self.canonical.len()];
        let Some(value) = T::parse_value(text) else {
            return Err(Problem::Value {
                key: key.to_owned(),
                text: text.to_owned(),
                accepted: T::accepted_values(),
            });
        };
        self.canonical.push(spell(&value));
        Ok(value)
    }
}
