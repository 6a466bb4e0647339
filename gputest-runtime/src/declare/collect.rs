//! Naming the cases that generated code enumerates.

use gputest_metadata::catalog::{self, MAX_CASES, Signature, SuiteCatalog};
use gputest_metadata::name::{MAX_NAME_LEN, NameError};
use gputest_metadata::value;

use super::error::{Problem, Result, catch_panic};
use super::param::{Param, spell};
use super::traits_table::TraitsTable;
use crate::device::Requirements;

/// Receives the cases of one instance: for each, its values in order, its categories, then `finish`.
pub struct Collector<'a> {
    signature: &'a Signature,
    catalog: &'a mut SuiteCatalog,
    traits: &'a mut TraitsTable,
    /// The value of each key. From `next_key` on, they are still those of the case before.
    values: Vec<String>,
    /// How many keys are generic parameters, whose values are the same for every case.
    generic_count: usize,
    next_key: usize,
    /// The value that is being taken. It is kept so that a value needs no allocation.
    incoming: String,
    categories: Vec<&'static str>,
}

impl<'a> Collector<'a> {
    /// `values` spell the instance's generic arguments.
    pub(super) fn new(
        signature: &'a Signature,
        mut values: Vec<String>,
        catalog: &'a mut SuiteCatalog,
        traits: &'a mut TraitsTable,
    ) -> Result<Self> {
        for word in &values {
            value::check(word).map_err(NameError::from)?;
        }
        let generic_count = values.len();
        values.resize(signature.keys.len(), String::new());
        Ok(Self {
            signature,
            catalog,
            traits,
            values,
            generic_count,
            next_key: generic_count,
            incoming: String::new(),
            categories: Vec::new(),
        })
    }

    /// Takes the value of the next key.
    pub fn value<T: Param>(&mut self, value: &T) -> Result<()> {
        self.incoming.clear();
        value.write_value(&mut self.incoming);
        self.accept_incoming(parse_and_spell::<T>, T::accepted_values)
    }

    /// This is not generic, so that it is compiled once and not for each type of parameter.
    fn accept_incoming(
        &mut self,
        parse_and_spell: fn(&str) -> Option<String>,
        accepted_values: fn() -> String,
    ) -> Result<()> {
        let text = &mut self.incoming;
        let previous = &mut self.values[self.next_key];
        // Most values repeat from one case to the next, and need no second look. An empty one would
        // pass for a repeat in the first case.
        if text != previous || text.is_empty() {
            if parse_and_spell(text).as_ref() != Some(text) {
                return Err(Problem::RoundTrip {
                    key: self.signature.keys[self.next_key].name.clone(),
                    text: text.clone(),
                    accepted: accepted_values(),
                });
            }
            value::check(text).map_err(NameError::from)?;
            std::mem::swap(text, previous);
        }
        self.next_key += 1;
        Ok(())
    }

    /// Puts the case in these categories.
    pub fn categories(&mut self, names: &[&'static str]) {
        self.categories.extend(names);
    }

    /// Adds the case to the catalog.
    pub fn finish(&mut self, requirements: &dyn Fn() -> Requirements) -> Result<()> {
        if self.catalog.cases.len() == MAX_CASES {
            return Err(Problem::TooMany);
        }
        let name = self
            .signature
            .name_of(self.values.iter().map(String::as_str));
        if name.len() > MAX_NAME_LEN {
            return Err(NameError::TooLong(name.len()).into());
        }
        let requirements = match catch_panic(requirements) {
            Ok(requirements) => requirements,
            Err(message) => return Err(Problem::Refused { name, message }),
        };
        let traits = self.traits.index_of(&self.categories, requirements)?;
        self.catalog.cases.push(catalog::Case {
            name,
            // The signature is added after the last of its cases.
            signature: self.catalog.signatures.len(),
            traits,
        });
        self.categories.clear();
        self.next_key = self.generic_count;
        Ok(())
    }
}

/// How the value that `text` spells is written, which must be `text` again.
fn parse_and_spell<T: Param>(text: &str) -> Option<String> {
    let value = T::parse_value(text)?;
    Some(spell(&value))
}
