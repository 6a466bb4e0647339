//! Groups, weights and timeouts, as configuration for nextest's scheduler.

use std::time::Duration;

use toml_edit::Value;

use super::filterset;

/// How the tests of a run share the devices.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Schedule {
    pub groups: Vec<Group>,
    /// The most cases at a time in each group.
    pub jobs: usize,
    /// Filtersets of the cases that take several of their group's places, and how many.
    pub heavy: Vec<(String, usize)>,
    /// The filterset of the cases that have no timeout.
    pub untimed: Option<String>,
}

/// The adapters of one physical device.
#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    pub labels: Vec<String>,
    /// How long one case may take on them.
    pub timeout: Duration,
}

impl Schedule {
    /// Writes the schedule as a tool's configuration file for nextest.
    pub(super) fn to_toml(&self) -> String {
        // A tool's plain settings lose to the user's without a word. That suits `test-threads`, and
        // all else is an override.
        let threads = self.jobs * self.groups.len();
        let mut toml = format!("[profile.default]\ntest-threads = {threads}\n\n");

        // For each setting the first override that matches wins, and the user's come first.
        for (filter, places) in &self.heavy {
            toml += &override_table(filter, &format!("threads-required = {places}"));
        }
        if let Some(filter) = &self.untimed {
            // Without `terminate-after`, a test is only called slow, and never stopped.
            toml += &override_table(filter, "slow-timeout = \"60s\"");
        }
        for (index, group) in self.groups.iter().enumerate() {
            // nextest requires this prefix of a group that a tool defines.
            let name = format!("\"@tool:gputest:device{index}\"");
            let millis = group.timeout.as_millis();
            let filter = filterset::on_devices(group.labels.iter().map(String::as_str));
            let settings = format!(
                "test-group = {name}\nslow-timeout = {{ period = \"{millis}ms\", terminate-after = 1 }}"
            );
            toml += &override_table(&filter, &settings);
            toml += &format!("[test-groups.{name}]\nmax-threads = {}\n\n", self.jobs);
        }
        toml
    }
}

fn override_table(filter: &str, settings: &str) -> String {
    let quoted = Value::from(filter);
    format!("[[profile.default.overrides]]\nfilter = {quoted}\n{settings}\n\n")
}
