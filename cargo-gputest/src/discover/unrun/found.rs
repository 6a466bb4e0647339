//! The tests that have been found, and will not run.

use std::collections::BTreeSet;

use gputest_metadata::warning::Warning;
use serde::{Deserialize, Serialize};

use crate::terminal;

/// The tests that will not run, each with the name of its package. Archives store it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Unrun {
    pub warnings: BTreeSet<(String, Warning)>,
    /// A note for each suite whose features are off. That is its author's wish, so it fails no run.
    pub left_out: BTreeSet<(String, String)>,
}

impl Unrun {
    /// Gives the warnings without their packages.
    pub fn warnings(&self) -> Vec<Warning> {
        self.warnings
            .iter()
            .map(|(_, warning)| warning.clone())
            .collect()
    }

    /// Keeps only what is about these packages.
    pub fn retain_packages(&mut self, packages: &BTreeSet<String>) {
        self.warnings
            .retain(|(package, _)| packages.contains(package));
        self.left_out
            .retain(|(package, _)| packages.contains(package));
    }

    /// Tells the user of each suite whose features are off.
    pub fn note_left_out(&self) {
        for (_, note) in &self.left_out {
            terminal::note(note);
        }
    }
}
