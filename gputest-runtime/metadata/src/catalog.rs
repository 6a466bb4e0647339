//! The cases of one suite, as its binary declares them.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use crate::device::Needs;
use crate::name::{self, Name};

/// The most cases that one suite may declare.
pub const MAX_CASES: usize = 2_000_000;

/// Every case of one suite. Cases share signatures and traits by index, which keeps a large
/// catalog small.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SuiteCatalog {
    /// There is one signature for each test function.
    pub signatures: Vec<Signature>,
    /// Each distinct combination of categories and needs.
    pub traits: Vec<Traits>,
    /// The cases are sorted by name, with no name twice.
    pub cases: Vec<Case>,
}

/// One case.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// Its name, without a device.
    pub name: String,
    /// Index into [`SuiteCatalog::signatures`].
    pub signature: usize,
    /// Index into [`SuiteCatalog::traits`].
    pub traits: usize,
}

/// The parameters of one test function. Several functions may share a family.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    /// The family of its cases.
    pub family: String,
    /// Its keys, in declared order.
    pub keys: Vec<Key>,
    /// `file:line` of the declaration.
    pub location: String,
    /// Whether its source shows that it has no timed work.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_untimed: bool,
}

/// One parameter of a test function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Key {
    /// The key as it stands in names.
    pub name: String,
    /// The value that names leave out.
    pub default: Option<String>,
}

/// What many cases have in common.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Traits {
    /// Its categories as the source declares them, until [`crate::config::Config::categorize`]
    /// completes them.
    pub categories: BTreeSet<String>,
    /// What the case asks of a device.
    pub needs: Needs,
}

impl SuiteCatalog {
    /// A catalog rebuilt from names alone, as a lockfile has them. `defaults` are names too, of
    /// the form `FAMILY(key=default)`.
    pub fn from_names<'a>(
        names: impl IntoIterator<Item = &'a str>,
        defaults: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let defaults: Vec<_> = defaults.into_iter().map(Name::split).collect();
        let mut catalog = Self {
            traits: vec![Traits::default()],
            ..Self::default()
        };
        let sorted_names: BTreeSet<_> = names.into_iter().collect();
        for name in sorted_names {
            let signature = Signature::inferred(Name::split(name), &defaults);
            catalog.cases.push(Case {
                name: name.to_owned(),
                signature: find_or_push(&mut catalog.signatures, signature),
                traits: 0,
            });
        }
        catalog
    }

    /// Adds the cases of `other` whose names are new.
    pub fn absorb(&mut self, other: &Self) {
        // Every case may need another amount of memory, so there may be as many traits as cases.
        let mut traits_indices: HashMap<_, _> = self.traits.iter().cloned().zip(0..).collect();
        for case in &other.cases {
            let signature = find_or_push(&mut self.signatures, other.signature(case).clone());
            let traits = match traits_indices.entry(other.traits(case).clone()) {
                Entry::Occupied(entry) => *entry.get(),
                Entry::Vacant(entry) => {
                    self.traits.push(entry.key().clone());
                    *entry.insert(self.traits.len() - 1)
                }
            };
            self.cases.push(Case {
                name: case.name.clone(),
                signature,
                traits,
            });
        }
        // The sort is stable, so of two cases with one name the one that was here first stays.
        self.cases.sort_by(|a, b| a.name.cmp(&b.name));
        self.cases
            .dedup_by(|later, earlier| later.name == earlier.name);
    }

    /// The function that declared `case`.
    pub fn signature(&self, case: &Case) -> &Signature {
        &self.signatures[case.signature]
    }

    /// The categories and needs of `case`.
    pub fn traits(&self, case: &Case) -> &Traits {
        &self.traits[case.traits]
    }

    /// The index of the case with exactly this name.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.cases
            .binary_search_by(|case| case.name.as_str().cmp(name))
            .ok()
    }

    /// The distinct families.
    pub fn families(&self) -> BTreeSet<&str> {
        self.signatures
            .iter()
            .map(|signature| signature.family.as_str())
            .collect()
    }

    /// The indices of a family's cases. They are adjacent, since `(` sorts before every character
    /// that could continue a family.
    pub fn family_range(&self, family: &str) -> std::ops::Range<usize> {
        let start = self
            .cases
            .partition_point(|case| case.name.as_str() < family);
        let count =
            self.cases[start..].partition_point(|case| Name::split(&case.name).family == family);
        start..start + count
    }
}

impl Signature {
    /// What can be told of a case's function from its name and from the lockfile's `defaults`.
    fn inferred(name: Name<'_>, defaults: &[Name<'_>]) -> Self {
        let own_defaults: Vec<_> = defaults
            .iter()
            .filter(|default| default.family == name.family)
            .flat_map(Name::pairs)
            .collect();
        let mut keys = Vec::new();
        for (key, _) in name.pairs() {
            let has_default = own_defaults.iter().any(|(other, _)| *other == key);
            if !has_default {
                keys.push(Key {
                    name: key.to_owned(),
                    default: None,
                });
            }
        }
        for (key, value) in own_defaults {
            keys.push(Key {
                name: key.to_owned(),
                default: Some(value.to_owned()),
            });
        }
        Self {
            family: name.family.to_owned(),
            keys,
            ..Self::default()
        }
    }

    /// Whether it has this key.
    pub fn has_key(&self, key: &str) -> bool {
        self.keys.iter().any(|declared| declared.name == key)
    }

    /// The declared default of `key`.
    pub fn default_of(&self, key: &str) -> Option<&str> {
        let declared = self.keys.iter().find(|declared| declared.name == key)?;
        declared.default.as_deref()
    }

    /// The name of the case that has these values, one for each key in order.
    pub fn name_of<'a>(&'a self, values: impl IntoIterator<Item = &'a str>) -> String {
        let spelled = std::iter::zip(&self.keys, values)
            .filter(|(key, value)| key.default.as_deref() != Some(value))
            .map(|(key, value)| (key.name.as_str(), value));
        name::join(&self.family, spelled)
    }

    /// Each key with its value in the case called `name`, defaults included.
    pub fn values_of<'a>(&'a self, name: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        let name = Name::split(name);
        self.keys.iter().filter_map(move |key| {
            let value = name.get(&key.name).or(key.default.as_deref())?;
            Some((key.name.as_str(), value))
        })
    }
}

/// The index of `item` in `items`, where it is added if it is new.
fn find_or_push<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    // Cases come in order of name, so the item that is wanted is usually the last.
    if let Some(index) = items.iter().rposition(|known| *known == item) {
        return index;
    }
    items.push(item);
    items.len() - 1
}
