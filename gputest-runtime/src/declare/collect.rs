//! Naming the cases that generated code enumerates.

use std::collections::HashMap;

use gputest_metadata::catalog::{self, MAX_CASES, Signature, SuiteCatalog, Traits};
use gputest_metadata::name::{MAX_NAME_LEN, NameError};
use gputest_metadata::{category, value};

use super::error::{Problem, Result, catch};
use super::param::{Param, spell};
use crate::gpu::Requirements;

/// Receives the cases of one instance: for each, its values in order, its categories, then `finish`.
pub struct Collector<'a> {
    signature: &'a Signature,
    catalog: &'a mut SuiteCatalog,
    traits: &'a mut TraitTable,
    /// One for each key. From `next` on, they are still those of the case before.
    values: Vec<String>,
    generics: usize,
    next: usize,
    scratch: String,
    categories: Vec<&'static str>,
}

impl<'a> Collector<'a> {
    /// `values` spell the instance's generic arguments.
    pub(super) fn new(
        signature: &'a Signature,
        mut values: Vec<String>,
        catalog: &'a mut SuiteCatalog,
        traits: &'a mut TraitTable,
    ) -> Result<Self> {
        values
            .iter()
            .try_for_each(|word| value::check(word))
            .map_err(NameError::from)?;
        let generics = values.len();
        values.resize(signature.keys.len(), String::new());
        let (scratch, categories) = Default::default();
        Ok(Self {
            signature,
            catalog,
            traits,
            values,
            generics,
            next: generics,
            scratch,
            categories,
        })
    }

    /// Takes the value of the next key.
    pub fn value<T: Param>(&mut self, value: &T) -> Result<()> {
        self.scratch.clear();
        value.write_value(&mut self.scratch);
        self.accept(
            |text| Some(spell(&T::parse_value(text)?)),
            T::accepted_values,
        )
    }

    fn accept(
        &mut self,
        respell: fn(&str) -> Option<String>,
        accepted: fn() -> String,
    ) -> Result<()> {
        let (text, previous) = (&mut self.scratch, &mut self.values[self.next]);
        // Most values repeat from one case to the next, and need no second look.
        if text != previous || text.is_empty() {
            if respell(text).as_ref() != Some(text) {
                let key = self.signature.keys[self.next].name.clone();
                return Err(Problem::RoundTrip {
                    key,
                    text: text.clone(),
                    accepted: accepted(),
                });
            }
            value::check(text).map_err(NameError::from)?;
            std::mem::swap(text, previous);
        }
        self.next += 1;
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
        let refused = |message| Problem::Refused {
            name: name.clone(),
            message,
        };
        let requirements = catch(|| Ok(requirements()), refused)?;
        let traits = self.traits.intern(&self.categories, requirements)?;
        let signature = self.catalog.signatures.len();
        self.catalog.cases.push(catalog::Case {
            name,
            signature,
            traits,
        });
        self.categories.clear();
        self.next = self.generics;
        Ok(())
    }
}

/// Numbers the distinct traits.
#[derive(Default)]
pub(super) struct TraitTable {
    pub distinct: Vec<Traits>,
    indices: HashMap<Traits, usize>,
    /// Neighbouring cases alternate among a few traits, which are costly to build just to look up.
    recent: Vec<(Vec<&'static str>, Requirements, usize)>,
}

impl TraitTable {
    const RECENT: usize = 16;

    fn intern(&mut self, categories: &[&'static str], requirements: Requirements) -> Result<usize> {
        let same = |seen: &&(Vec<_>, _, _)| seen.0 == categories && seen.1 == requirements;
        if let Some(&(.., index)) = self.recent.iter().rev().find(same) {
            return Ok(index);
        }
        categories
            .iter()
            .try_for_each(|name| category::check_name(name))?;
        let names = categories.iter().map(|&name| name.to_owned()).collect();
        let traits = Traits {
            categories: names,
            needs: requirements.needs(),
        };
        let index = *self.indices.entry(traits).or_insert_with_key(|traits| {
            self.distinct.push(traits.clone());
            self.distinct.len() - 1
        });
        if self.recent.len() == Self::RECENT {
            self.recent.clear();
        }
        self.recent.push((categories.to_vec(), requirements, index));
        Ok(index)
    }
}
