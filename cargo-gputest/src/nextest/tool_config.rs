//! Groups, weights and timeouts, as configuration for nextest's scheduler.

use std::fmt::Write;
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
    pub timeout: Duration,
}

impl Schedule {
    /// A tool's plain settings lose to the user's without a word. That suits `test-threads`, and all
    /// else is an override. For each setting the first override that matches wins, and the user's
    /// come first.
    pub(super) fn to_toml(&self) -> String {
        let threads = self.jobs * self.groups.len();
        let mut toml = format!("[profile.default]\ntest-threads = {threads}\n\n");
        let mut add = |filter: &str, settings: String| {
            let filter = Value::from(filter);
            writeln!(
                toml,
                "[[profile.default.overrides]]\nfilter = {filter}\n{settings}\n"
            )
            .ok();
        };
        for (filter, places) in &self.heavy {
            add(filter, format!("threads-required = {places}"));
        }
        if let Some(filter) = &self.untimed {
            add(filter, "slow-timeout = \"60s\"".to_owned());
        }
        for (index, Group { labels, timeout }) in self.groups.iter().enumerate() {
            let (name, millis) = (
                format!("\"@tool:gputest:device{index}\""),
                timeout.as_millis(),
            );
            add(
                &filterset::on_devices(labels.iter().map(String::as_str)),
                format!(
                    "test-group = {name}\nslow-timeout = {{ period = \"{millis}ms\", terminate-after = 1 }}\n\n\
                     [test-groups.{name}]\nmax-threads = {}",
                    self.jobs
                ),
            );
        }
        toml
    }
}
