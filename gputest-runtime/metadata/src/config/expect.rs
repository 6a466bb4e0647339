//! `[[expect]]`: known results of some cases on some devices.

use serde::{Deserialize, Deserializer, Serialize, de};

use super::selector::{Glob, Selector};
use crate::catalog::Signature;
use crate::device::Device;
use crate::filter::Term;
use crate::outcome::{Failure, FailureKind};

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

impl Expectation {
    pub(super) fn covers(&self, device: &Device, name: &str, signature: &Signature) -> bool {
        self.cases.iter().any(|term| term.fit(name, signature).is_some()) && self.on.matches(device)
    }

    /// Whether `failure` is the one that the entry describes.
    pub fn explains(&self, failure: &Failure) -> bool {
        let kind_fits = match self.result {
            Expected::Fail | Expected::Flaky => failure.kind.is_wrong_result(),
            Expected::Crash => matches!(failure.kind, FailureKind::Crash | FailureKind::DeviceLost),
            Expected::Skip => false,
        };
        kind_fits && self.message.as_ref().is_none_or(|glob| glob.0.matches(&failure.message))
    }
}

fn some_terms<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Term>, D::Error> {
    let terms = super::terms(input)?;
    if terms.is_empty() {
        return Err(de::Error::custom("name at least one case, or remove the entry"));
    }
    Ok(terms)
}

fn reason<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    let reason = String::deserialize(input)?;
    if reason.trim().is_empty() {
        return Err(de::Error::custom("the reason is blank: say why this result is expected"));
    }
    Ok(reason)
}
