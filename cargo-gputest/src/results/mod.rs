//! The results file: JSON Lines, a `run` line and then a `case` line as each case ends.

mod bounds;
mod coverage;
mod failure;
mod problem;
mod read;
mod recorded;
#[cfg(test)]
pub mod samples;
mod stale;
pub mod strict;
#[cfg(test)]
mod tests;
mod write;

use std::collections::BTreeMap;

use gputest_metadata::config::MergeRules;
use gputest_metadata::device::Device;
use gputest_metadata::record::Record;
use gputest_metadata::warning::Warning;
use serde::{Deserialize, Serialize};

pub use bounds::{bound, bound_warnings};
pub use coverage::{Arm, FileCoverage};
pub use failure::{fail, headline};
pub use problem::{Problem, ProblemKind};
pub use read::Reader;
pub use recorded::{DeviceRecords, Recorded, by_case, is_worse, sort_key};
pub use stale::{LCOV_START, Output, Retired};
pub use write::{Draft, Writer};

use crate::shard::Shard;

/// The format of every file that does not name the host, which all releases read.
pub const FIRST_FORMAT: u32 = 1;

/// The newest format that this release reads. It adds the backend `host`, over which a reader of the
/// first would call a sound file broken.
pub const NEWEST_FORMAT: u32 = 2;

/// One line of a results file.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Line {
    Run(Header),
    Case(Record),
    /// Why the file is not green, whatever its cases say.
    Problem(Problem),
    Coverage(FileCoverage),
    /// A type that a later release added.
    #[serde(other, skip_serializing)]
    Unknown,
}

impl Line {
    /// The line for `problem`, with its message cut to a length that can be stored.
    pub fn problem(problem: &Problem) -> Self {
        let mut problem = problem.clone();
        bounds::bound_text(&mut problem.message);
        Self::Problem(problem)
    }
}

/// What a run set out to do.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Header {
    pub format: u32,
    pub devices: Vec<Device>,
    pub seed: u64,
    pub repeat: u32,
    pub selection: Selected,
    pub shard: Option<Shard>,
    /// A hash of every case that the suites declare.
    pub catalog: String,
    /// A hash of the archive that the suites came from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub archive: Option<String>,
    /// A hash of what gputest.toml says, without its comments and layout.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config: Option<String>,
    /// The runner's processor architecture.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arch: Option<String>,
    /// The cargo profile that its suites were built with, as the target directory names it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    /// For each device's label, how many cases this shard gives it, skipped ones included.
    pub planned: BTreeMap<String, usize>,
    /// Milliseconds since 1970, by the runner's clock.
    #[serde(default)]
    pub started_ms: u64,
    /// Whether its software adapters stand in for hardware that was not there.
    #[serde(default)]
    pub fell_back: bool,
    /// Whether it had `--require-hardware`, so that passes on the host alone are not enough.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub require_hardware: bool,
    /// The flags that change what a case does, and mean the same on any machine.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    /// Whether warnings fail it, by the flag or by gputest.toml.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub strict: bool,
    /// Whether its cases are timed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub perf: bool,
    /// The seed of the search, if `fuzz` wrote it. Each case's data has a seed of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fuzz_seed: Option<u64>,
    /// Whether it had `--coverage`, and so ends with a line for each file of shaders.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub coverage: bool,
    /// Whether its timings are compared with a baseline.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub baseline: bool,
    /// The warnings that belong to no case.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
    /// On GitHub Actions, the path from the top of the checkout to the cargo workspace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub directory: Option<String>,
    /// The `[merge]` table of gputest.toml, for a `merge` that has no checkout.
    #[serde(default, skip_serializing_if = "MergeRules::is_empty")]
    pub merge: MergeRules,
    /// The files that `merge` made this one from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub merged_from: Vec<String>,
}

/// The selection flags as typed, and the cases that they came to before sharding.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Selected {
    pub ops: Vec<String>,
    pub exclude_ops: Vec<String>,
    pub params: Option<String>,
    pub categories: Vec<String>,
    pub all: bool,
    pub adhoc: bool,
    pub cases: usize,
    /// How many of those run on the host. Every other runs on adapters.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub host_cases: usize,
    pub hash: String,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl Selected {
    /// How many of the cases run on adapters.
    pub fn gpu_cases(&self) -> usize {
        self.cases.saturating_sub(self.host_cases)
    }
}

/// What reports show side by side: the devices of a run, or the classes of a merge.
#[derive(Clone, Debug)]
pub struct Column {
    /// The label of its first device.
    pub label: String,
    pub class: String,
    pub devices: Vec<Device>,
}

impl Header {
    /// Sets `format` to the oldest that can hold the rest of it.
    pub fn choose_format(&mut self) {
        let names_the_host =
            self.devices.iter().any(Device::is_host) || self.merge.names_the_host();
        self.format = if names_the_host {
            NEWEST_FORMAT
        } else {
            FIRST_FORMAT
        };
    }

    pub fn device(&self, label: &str) -> Option<&Device> {
        self.devices.iter().find(|device| device.label == label)
    }

    pub fn is_sanitized(&self) -> bool {
        self.has_flag("--sanitize")
    }

    pub fn is_strict(&self) -> bool {
        self.strict || self.has_flag("--strict")
    }

    fn has_flag(&self, wanted: &str) -> bool {
        self.flags.iter().any(|flag| flag == wanted)
    }

    pub fn columns(&self) -> Vec<Column> {
        let is_merged = !self.merged_from.is_empty();
        let mut columns: Vec<Column> = Vec::new();
        for device in &self.devices {
            let class = self.merge.class_of(device);
            // In a merge, the devices of a class share its cases. In a run, each has them all.
            if is_merged
                && let Some(column) = columns.iter_mut().find(|column| column.class == class)
            {
                column.devices.push(device.clone());
            } else {
                columns.push(Column {
                    label: device.label.clone(),
                    class,
                    devices: vec![device.clone()],
                });
            }
        }
        columns
    }
}

impl Column {
    pub fn holds(&self, label: &str) -> bool {
        self.devices.iter().any(|device| device.label == label)
    }
}
