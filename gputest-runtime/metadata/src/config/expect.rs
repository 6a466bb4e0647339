//! `[[expect]]`: known results of some cases on some devices.

use serde::{Deserialize, Deserializer, Serialize, de};

use crate::catalog::Signature;
use crate::device::{Backend, Device};
use crate::filter::{Pattern, Term};
use crate::outcome::{Failure, FailureKind};

/// One `[[expect]]` entry.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expectation {
    /// The cases that it covers.
    #[serde(deserialize_with = "some_terms")]
    pub cases: Vec<Term>,
    #[serde(default)]
    on: On,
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

/// `expect.on`. What it leaves out may be anything.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct On {
    backend: Option<Backend>,
    device: Option<Glob>,
    vendor: Option<Glob>,
    driver: Option<Glob>,
    os: Option<Glob>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
struct Glob(Pattern);

impl Expectation {
    pub(super) fn covers(&self, device: &Device, name: &str, signature: &Signature) -> bool {
        let On { backend, device: model, vendor, driver, os } = &self.on;
        let globs = [
            (model, device.name.as_str()),
            (vendor, &device.vendor),
            (driver, &device.driver),
            (os, std::env::consts::OS),
        ];
        backend.is_none_or(|backend| backend == device.backend)
            && self.cases.iter().any(|term| term.fit(name, signature).is_some())
            && globs
                .iter()
                .all(|(glob, text)| glob.as_ref().is_none_or(|glob| glob.0.matches(text)))
    }

    /// Whether `failure` is the one that the entry describes.
    pub fn explains(&self, failure: &Failure) -> bool {
        let kind_fits = match self.result {
            Expected::Fail | Expected::Flaky => failure.kind == FailureKind::WrongValue,
            Expected::Crash => matches!(failure.kind, FailureKind::Crash | FailureKind::DeviceLost),
            Expected::Skip => false,
        };
        kind_fits && self.message.as_ref().is_none_or(|glob| glob.0.matches(&failure.message))
    }
}

impl TryFrom<String> for Glob {
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Pattern::caseless(&text).map(Self)
    }
}

impl From<Glob> for String {
    fn from(glob: Glob) -> Self {
        glob.0.text().to_owned()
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
