//! `[[expect]]`: known results of some cases on some devices.

use std::sync::OnceLock;

use serde::{Deserialize, Deserializer, Serialize, de};

use super::selector::{Glob, Selector};
use crate::catalog::Signature;
use crate::device::Device;
use crate::diagnostic::Relation;
use crate::filter::{Term, TermIndex};
use crate::outcome::{Failure, FailureKind};

/// Every `[[expect]]` entry, in the order of the file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Expectations {
    entries: Vec<Expectation>,
    /// Made at the first look-up, which most processes that load the entries never make.
    #[serde(skip)]
    index: OnceLock<Index>,
}

#[derive(Clone, Debug)]
struct Index {
    terms: TermIndex,
    /// By a term's number, its entry and its place in that entry.
    places: Vec<(usize, usize)>,
}

/// One `[[expect]]` entry.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expectation {
    /// The cases that it covers.
    #[serde(deserialize_with = "some_terms")]
    pub cases: Vec<Term>,
    #[serde(default)]
    on: Selector,
    /// What happens to them.
    pub result: Expected,
    message: Option<Glob>,
    /// Why, for whoever meets the entry next.
    #[serde(deserialize_with = "reason")]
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
        let Index { terms, places } = self.index.get_or_init(|| self.make_index());
        terms
            .candidates(name, signature)
            .into_iter()
            .find_map(|number| {
                let (entry, place) = places[number];
                let entry = &self.entries[entry];
                let fits = entry.cases[place].fit(name, signature).is_some();
                (fits && entry.on.matches(device)).then_some(entry)
            })
    }

    fn make_index(&self) -> Index {
        let mut places = Vec::new();
        for (number, entry) in self.entries.iter().enumerate() {
            places.extend((0..entry.cases.len()).map(|place| (number, place)));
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
        // An entry that was written for the wrong values holds whatever is found to cause them.
        let related = failure.diagnostic.related.iter();
        let effects = related.filter(|related| related.relation == Relation::AfterCutLoop);
        let mut reports = effects
            .map(|effect| &effect.diagnostic)
            .chain([&failure.diagnostic]);
        kind_fits
            && self
                .message
                .as_ref()
                .is_none_or(|glob| reports.any(|report| glob.0.matches(&report.to_string())))
    }
}

fn some_terms<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Term>, D::Error> {
    let terms = super::terms(input)?;
    if terms.is_empty() {
        return Err(de::Error::custom(
            "name at least one case, or remove the entry",
        ));
    }
    Ok(terms)
}

fn reason<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    let reason = String::deserialize(input)?;
    if reason.trim().is_empty() {
        return Err(de::Error::custom(
            "the reason is blank: say why this result is expected",
        ));
    }
    Ok(reason)
}
