//! How far `--sanitize` reached into a case.

use serde::{Deserialize, Serialize};

/// The one reason for not being sanitized that leaves no dispatch unchecked.
pub const NO_KERNEL: &str = "it dispatched no kernel";

/// What the sanitizer checked in one run of one case.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Coverage {
    /// Whether it had dispatches, and all were checked for every kind that the test does not allow.
    pub sanitized: bool,
    /// If not, why. Each reads as a sentence about the case.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reasons: Vec<String>,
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
        self.reasons.iter().map(String::as_str).filter(|reason| *reason != NO_KERNEL)
    }
}
