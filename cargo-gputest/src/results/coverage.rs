//! What a results file stores of `--coverage`: a line for each file of shaders.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// The most bytes of a file whose text is stored.
const LONGEST_TEXT: usize = 1 << 20;

/// How often the lines and branches of one file have run. Each count is of cases.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FileCoverage {
    /// It is relative to the workspace, unless the file lies outside that.
    pub path: String,
    /// Whether it is no source file, but a shader's text that was saved since it is in none.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_saved_text: bool,
    /// Each line on which a statement starts, with its count. A map would have text for its keys.
    #[serde(with = "as_pairs")]
    pub lines: BTreeMap<usize, u64>,
    #[serde(with = "as_pairs")]
    pub arms: BTreeMap<Arm, u64>,
    /// The lines that look like statements, and that were in no shader which ran.
    pub never_compiled: BTreeSet<usize>,
    /// The file's text, for a report that has no checkout.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// One way that a choice can go: its line, its number among that line's choices, and its own number.
pub type Arm = (usize, usize, usize);

impl FileCoverage {
    /// Adds what another run has found of the same file.
    pub fn add(&mut self, other: Self) {
        for (line, count) in other.lines {
            let sum = self.lines.entry(line).or_default();
            *sum = sum.saturating_add(count);
        }
        for (arm, count) in other.arms {
            let sum = self.arms.entry(arm).or_default();
            *sum = sum.saturating_add(count);
        }
        self.text = self.text.take().or(other.text);
        self.never_compiled
            .retain(|line| other.never_compiled.contains(line));
    }

    /// Keeps the file's text, unless that is too long.
    pub fn keep_text(&mut self, text: &str) {
        self.text = (text.len() <= LONGEST_TEXT).then(|| text.to_owned());
    }

    /// Whether a choice on this line has a way that it never went.
    pub fn has_unused_arm(&self, line: usize) -> bool {
        let mut arms = self
            .arms
            .range((line, 0, 0)..=(line, usize::MAX, usize::MAX));
        arms.any(|(_, &count)| count == 0)
    }

    /// Every line that should run, with its count.
    pub fn all_lines(&self) -> BTreeMap<usize, u64> {
        let mut lines = self.lines.clone();
        for &line in &self.never_compiled {
            lines.entry(line).or_default();
        }
        lines
    }
}

mod as_pairs {
    use std::collections::BTreeMap;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<K: Serialize, S: Serializer>(
        map: &BTreeMap<K, u64>,
        output: S,
    ) -> Result<S::Ok, S::Error> {
        output.collect_seq(map)
    }

    pub fn deserialize<'de, K: Deserialize<'de> + Ord, D: Deserializer<'de>>(
        input: D,
    ) -> Result<BTreeMap<K, u64>, D::Error> {
        Ok(Vec::<(K, u64)>::deserialize(input)?.into_iter().collect())
    }
}
