//! `[merge]`: which devices must be among the results, and which count as one.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Selector;
use crate::device::Device;

/// The table `[merge]`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MergeRules {
    /// Each must describe a device that took part.
    pub require: Vec<Selector>,
    /// By name, the devices that may share one set of shards between them.
    pub pool: BTreeMap<String, Vec<Selector>>,
}

impl MergeRules {
    /// Whether the table is absent or says nothing.
    pub fn is_empty(&self) -> bool {
        self.require.is_empty() && self.pool.is_empty()
    }

    /// Whether any entry has `backend = "host"`.
    pub fn names_the_host(&self) -> bool {
        let mut entries = self.require.iter().chain(self.pool.values().flatten());
        entries.any(Selector::names_the_host)
    }

    /// The class that must account for every case: the device's own, or else its pool's. A pool
    /// never joins two backends, or software with hardware.
    pub fn class_of(&self, device: &Device) -> String {
        for (name, members) in &self.pool {
            if members.iter().any(|member| member.matches_in_merge(device)) {
                let is_software_adapter = device.software && !device.is_host();
                let suffix = if is_software_adapter {
                    " (software)"
                } else {
                    ""
                };
                return format!("{} {name}{suffix}", device.backend);
            }
        }
        device.class()
    }
}
