//! How much of a case `--sanitize` checked.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Why a case does not count as sanitized.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Reason {
    /// It had nothing to check. So it leaves no dispatch unchecked.
    #[serde(rename = "it dispatched no kernel")]
    NoKernel,
    /// It is a host case, which has no dispatch either.
    #[serde(rename = "it runs on the host")]
    OnHost,
    /// A dispatch was not checked in full. The text reads as a sentence about the case.
    #[serde(untagged)]
    Gap(String),
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // People read the same sentence that the files store.
        self.serialize(f)
    }
}

/// What the sanitizer checked in one run of one case.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Coverage {
    /// Whether it had dispatches, and all were checked for every kind that the test does not allow.
    pub sanitized: bool,
    /// Why it does not count as sanitized, if it does not.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reasons: Vec<Reason>,
    /// How many dispatches ran instrumented.
    pub dispatches: usize,
    /// The kinds of fault that the test allows.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub allowed: Vec<String>,
    /// Whether the test has said why it cannot be sanitized, so that a strict run lets that pass.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub waived: bool,
}

impl Coverage {
    /// The reasons that stand for a dispatch which was not checked in full.
    pub fn gaps(&self) -> impl Iterator<Item = &str> {
        self.reasons.iter().filter_map(|reason| match reason {
            Reason::NoKernel | Reason::OnHost => None,
            Reason::Gap(gap) => Some(gap.as_str()),
        })
    }
}
