//! Filter terms, and which cases they match.

mod index;
mod lookup;
mod nearest;
mod parse;
mod pattern;

pub use index::TermIndex;
pub use lookup::{Hit, are_live, for_each_hit, hits};
pub use nearest::{closest, why_dead};
pub use parse::{TermError, TermProblem, split_list};
pub use pattern::Pattern;

use crate::catalog::Signature;
use crate::label::Label;
use crate::name::{self, Name};

/// One term of a filter: `ADD`, `MUL_MAT(type_a=q*)`, `vulkan0::relu(n=65)`.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Term {
    text: String,
    device: Option<Label>,
    family: Pattern,
    /// `None` when the term has no parentheses.
    params: Option<Vec<(String, Pattern)>>,
    /// Whether it ends in a `*`, which frees the omitted keys from their defaults.
    ends_in_star: bool,
}

/// How a term fits a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    /// The case is one of those that the term describes.
    Described,
    /// The term is the case's complete name, which is enough to select an opt-in case.
    Named,
}

impl Term {
    /// The term as it was typed.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The device that the term is tied to.
    pub fn device(&self) -> Option<Label> {
        self.device
    }

    /// Takes the letter case of the only family that fits, when none fits as typed.
    pub fn adopt_letter_case<'a>(&mut self, families: impl Iterator<Item = &'a str> + Clone) {
        if families.clone().any(|family| self.family.matches(family)) {
            return;
        }
        if let Some(relaxed) = self.family.in_other_case(families) {
            self.family = relaxed;
        }
    }

    /// Whether the term could match a case of this family.
    pub fn matches_family(&self, family: &str) -> bool {
        self.family.matches(family)
    }

    /// How the term fits the case called `name`, whose defaults `signature` gives.
    pub fn fit(&self, name: &str, signature: &Signature) -> Option<Fit> {
        let name = Name::split(name);
        if !self.family.matches(name.family) {
            return None;
        }
        let Some(params) = &self.params else {
            if signature.keys.is_empty() && self.family.literal().is_some() {
                return Some(Fit::Named);
            }
            return Some(Fit::Described);
        };
        for (key, pattern) in params {
            let value = name.get(key).or_else(|| signature.default_of(key))?;
            if !pattern.matches_value(value) {
                return None;
            }
        }
        if self.ends_in_star {
            return Some(Fit::Described);
        }

        let mut omits_a_key_of_the_name = false;
        for (key, _) in name.pairs() {
            if self.has_key(key) {
                continue;
            }
            // A term that omits a required key is incomplete, and leaves all that it omits free.
            if signature.default_of(key).is_none() {
                return Some(Fit::Described);
            }
            omits_a_key_of_the_name = true;
        }
        // The term is complete, so what it omits must be at its default, and so not in the name.
        if omits_a_key_of_the_name {
            return None;
        }
        if self.literal_pairs().is_some() {
            Some(Fit::Named)
        } else {
            Some(Fit::Described)
        }
    }

    /// The term as a case name, if it has no glob.
    pub fn as_name(&self) -> Option<String> {
        Some(name::join(self.family.literal()?, self.literal_pairs()?))
    }

    /// Whether it gives `key` a value or a glob.
    pub fn has_key(&self, key: &str) -> bool {
        self.params.iter().flatten().any(|(found, _)| found == key)
    }

    /// The keys and values, unless the term has a glob anywhere.
    fn literal_pairs(&self) -> Option<Vec<(&str, &str)>> {
        if self.ends_in_star || self.family.literal().is_none() {
            return None;
        }
        let mut pairs = Vec::new();
        for (key, pattern) in self.params.iter().flatten() {
            pairs.push((key.as_str(), pattern.literal()?));
        }
        Some(pairs)
    }
}

/// The term that selects the case called `name` and no other.
pub fn exact_term(name: &str, signature: &Signature) -> String {
    // With every key at its default the name is the bare family, which as a term means all of it.
    if name == signature.family && !signature.keys.is_empty() {
        format!("{name}()")
    } else {
        name.to_owned()
    }
}

impl From<Term> for String {
    fn from(term: Term) -> Self {
        term.text
    }
}

#[cfg(test)]
mod tests;
