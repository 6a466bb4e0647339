//! The cases of one suite, as its binary declares them.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::device::Needs;
use crate::name::{self, Name};

/// The most cases that one suite may declare.
pub const MAX_CASES: usize = 2_000_000;

/// Every case of one suite. Cases share signatures and traits by index, which keeps a large
/// catalog small.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SuiteCatalog {
    /// One for each test function.
    pub signatures: Vec<Signature>,
    /// Each distinct combination of categories and needs.
    pub traits: Vec<Traits>,
    /// Sorted by name, with no name twice.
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
    /// In declared order.
    pub keys: Vec<Key>,
    /// `file:line` of the declaration.
    pub location: String,
}

/// One parameter of a test function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Key {
    /// As it stands in names.
    pub name: String,
    /// The value that names leave out.
    pub default: Option<String>,
}

/// What many cases have in common.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Traits {
    /// As the source declares them, until [`crate::Config::categorize`] completes them.
    pub categories: BTreeSet<String>,
    /// What the case asks of a device.
    pub needs: Needs,
}

impl SuiteCatalog {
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
        self.cases.binary_search_by(|case| case.name.as_str().cmp(name)).ok()
    }

    /// The distinct families.
    pub fn families(&self) -> BTreeSet<&str> {
        self.signatures.iter().map(|signature| signature.family.as_str()).collect()
    }

    /// The indices of a family's cases. They are adjacent, since `(` sorts before every character
    /// that could continue a family.
    pub fn family_range(&self, family: &str) -> std::ops::Range<usize> {
        let start = self.cases.partition_point(|case| case.name.as_str() < family);
        let rest = &self.cases[start..];
        start..start + rest.partition_point(|case| Name::split(&case.name).family == family)
    }
}

impl Signature {
    /// The declared default of `key`.
    pub fn default_of(&self, key: &str) -> Option<&str> {
        self.keys.iter().find(|found| found.name == key)?.default.as_deref()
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
            Some((key.name.as_str(), name.get(&key.name).or(key.default.as_deref())?))
        })
    }
}
