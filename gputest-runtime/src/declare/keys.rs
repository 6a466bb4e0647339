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

/// The values of one name, in the order of the function's keys.
pub struct Values<'a> {
    pub(super) given: &'a [(&'a str, &'a str)],
    /// Those read so far, each as its type spells it.
    pub(super) canonical: Vec<String>,
}

impl Values<'_> {
    /// Parses the next value.
    pub fn read<T: Param>(&mut self) -> Result<T> {
        let (key, text) = self.given[self.canonical.len()];
        let value = T::parse_value(text).ok_or_else(|| Problem::Value {
            key: key.to_owned(),
            text: text.to_owned(),
            accepted: T::accepted_values(),
        })?;
        self.canonical.push(spell(&value));
        Ok(value)
    }
}
