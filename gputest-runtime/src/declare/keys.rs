//! A function's keys, and the values that a name gives them.

use gputest_metadata::catalog::Key;
use gputest_metadata::name::NameError;

use super::error::{Problem, Result};
use super::param::{Param, spell};

/// A function's keys, in order.
#[derive(Default)]
pub struct Keys {
    pub(super) declared: Vec<Key>,
    /// Other words that a name may use for a key, each with that key.
    aliases: Vec<(&'static str, &'static str)>,
}

impl Keys {
    /// Adds a key that every name spells out.
    pub fn required(&mut self, name: &str) {
        self.declared.push(Key {
            name: name.to_owned(),
            default: None,
        });
    }

    /// Adds a key that names leave out while it has this value.
    pub fn with_default(&mut self, name: &str, default: String) {
        self.declared.push(Key {
            name: name.to_owned(),
            default: Some(default),
        });
    }

    /// Lets a name say `alias` for `key`.
    pub fn alias(&mut self, alias: &'static str, key: &'static str) {
        self.aliases.push((alias, key));
    }

    /// Each key, with the value that the `pairs` of a name give it or else its default.
    ///
    /// It is an error if the name has a key that is not here, or lacks one that has no default.
    pub(super) fn values_in<'a>(
        &'a self,
        pairs: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Vec<(&'a str, &'a str)>> {
        let mut given = vec![None; self.declared.len()];
        for (word, value) in pairs {
            let index = self.index_of(word)?;
            if given[index].replace(value).is_some() {
                return Err(NameError::RepeatedKey(self.declared[index].name.clone()).into());
            }
        }
        let mut values = Vec::with_capacity(given.len());
        let mut missing = Vec::new();
        for (key, value) in self.declared.iter().zip(given) {
            match value.or(key.default.as_deref()) {
                Some(value) => values.push((key.name.as_str(), value)),
                None => missing.push(format!("`{}`", key.name)),
            }
        }
        if !missing.is_empty() {
            return Err(Problem::MissingKeys(missing.join(", ")));
        }
        Ok(values)
    }

    fn index_of(&self, word: &str) -> Result<usize> {
        let position = |name: &str| self.declared.iter().position(|key| key.name == name);
        let aliased = self.aliases.iter().find(|(alias, _)| *alias == word);
        if let Some(index) = position(word).or_else(|| position(aliased?.1)) {
            return Ok(index);
        }
        let names: Vec<_> = self.declared.iter().map(|key| key.name.as_str()).collect();
        Err(Problem::UnknownKey {
            key: word.to_owned(),
            keys: names.join(", "),
        })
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
