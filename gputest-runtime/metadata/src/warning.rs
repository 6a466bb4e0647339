//! Reasons why a pass proves less than it seems to.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::diagnostic::Diagnostic;

/// One warning, about a case or about a whole run. Under `--strict` it fails what it is about.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Warning {
    /// Its class, such as `weak-check`. This is text so that the classes of later releases can be
    /// read too.
    pub kind: String,
    /// What is in doubt, in plain text. The first line stands alone, and later ones give help.
    pub message: String,
}

impl Warning {
    /// A warning of the class `kind`.
    pub fn new(kind: &str, message: impl Into<String>) -> Self {
        Self {
            kind: kind.to_owned(),
            message: message.into(),
        }
    }

    /// A warning of the class `kind`, whose message is the text of `report`.
    pub fn of(kind: &str, report: &Diagnostic) -> Self {
        Self::new(kind, report.to_string())
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
