//! `[[expect]]`: known results of some cases on some devices.

use std::sync::OnceLock;

use serde::{Deserialize, Deserializer, Serialize, de};

use super::selector::{Glob, Selector};
use crate::catalog::Signature;
use crate::device::Device;
use crate::diagnostic::{Diagnostic, Relation};
use crate::filter::{Term, TermIndex};
use crate::outcome::{Failure, FailureKind};

/// Every `[[expect]]` entry, in the order of the file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Expectations {
    entries: Vec<Expectation>,
    /// This is made at the first look-up, which most processes that load the entries never make.
    #[serde(skip)]
    index: OnceLock<Index>,
}

#[derive(Clone, Debug)]
struct Index {
    terms: TermIndex,
    /// Where each term stands in the file, by its number.
    places: Vec<TermPlace>,
}

#[derive(Clone, Copy, Debug)]
struct TermPlace {
    /// The index of its entry.
    entry: usize,
    /// Its index among that entry's `cases`.
    term: usize,
}

/// One `[[expect]]` entry.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expectation {
    /// The cases that it covers.
    #[serde(deserialize_with = "at_least_one_term")]
    pub cases: Vec<Term>,
    /// The devices that it covers.
    #[serde(default)]
    on: Selector,
    /// What happens to them.
    pub result: Expected,
    /// What the report of the failure must match.
    message: Option<Glob>,
    /// Why, for whoever meets the entry next.
    #[serde(deserialize_with = "non_blank_reason")]
    pub reason: String,
}

/// `expect.result`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Expected {
    /// A wrong value, every time.
    Fail,
    /// Not run at all.
    Skip,
    /// A wrong value, some of the time.
    Flaky,
    /// The process dies or the device is lost, every time.
    Crash,
}

impl Expectations {
    pub(super) fn terms(&self) -> impl Iterator<Item = &Term> {
        self.entries.iter().flat_map(|entry| &entry.cases)
    }

    /// The first entry that covers a case on a device.
    pub(super) fn find(
        &self,
        device: &Device,
        name: &str,
        signature: &Signature,
    ) -> Option<&Expectation> {
        let index = self.index.get_or_init(|| self.make_index());
        // The candidates come in the order of the file.
        for number in index.terms.candidates(name, signature) {
            let place = index.places[number];
            let entry = &self.entries[place.entry];
            let covers_case = entry.cases[place.term].fit(name, signature).is_some();
            if covers_case && entry.on.matches(device) {
                return Some(entry);
            }
        }
        None
    }

    fn make_index(&self) -> Index {
        let mut places = Vec::new();
        for (entry, expectation) in self.entries.iter().enumerate() {
            for term in 0..expectation.cases.len() {
                places.push(TermPlace { entry, term });
            }
        }
        Index {
            terms: TermIndex::new(self.terms().enumerate()),
            places,
        }
    }
}

impl Expectation {
    /// Whether `failure` is the one that the entry describes.
    pub fn explains(&self, failure: &Failure) -> bool {
        let kind_fits = match self.result {
            Expected::Fail | Expected::Flaky => failure.kind.is_wrong_result(),
            Expected::Crash => matches!(failure.kind, FailureKind::Crash | FailureKind::DeviceLost),
            Expected::Skip => false,
        };
        kind_fits && self.message_fits(&failure.diagnostic)
    }

    /// The user wrote the glob for the report as it is printed, so that text is what it must match.
    fn message_fits(&self, report: &Diagnostic) -> bool {
        let Some(Glob(pattern)) = &self.message else {
            return true;
        };
        // An entry that was written for the wrong values holds whatever is found to cause them.
        for related in &report.related {
            if related.relation == Relation::AfterCutLoop
                && pattern.matches(&related.diagnostic.to_string())
            {
                return true;
            }
        }
        pattern.matches(&report.to_string())
    }
}

fn at_least_one_term<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Term>, D::Error> {
    let terms = super::term_lists(input)?;
    if terms.is_empty() {
        return Err(de::Error::custom(
            "name at least one case, or remove the entry",
        ));
    }
    Ok(terms)
}

fn non_blank_reason<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    let reason = String::deserialize(input)?;
    if reason.trim().is_empty() {
        return Err(de::Error::custom(
            "the reason is blank: say why this result is expected",
        ));
    }
    Ok(reason)
}
