//! How far `--sanitize` reached into a case.

use serde::{Deserialize, Serialize};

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
}
