//! The devices that took part: their labels in the merged file, and whether they are the right ones.

use std::collections::{BTreeMap, BTreeSet};

use gputest_metadata::config::MergeRules;
use gputest_metadata::device::Device;
use gputest_metadata::label::Label;

use super::source::{MergedName, Source};
use crate::results::{Header, Problem};

const NO_GPU: &str = "no runner had a GPU: to test on software on purpose, name the adapter by \
                      label, as in `-b vulkan-sw0`";

/// An entry of `[merge] require`, with the devices that meet it.
pub struct Required {
    /// The entry, as it is printed.
    pub entry: String,
    /// The labels that those devices have in the merged file.
    pub labels: BTreeSet<String>,
}

/// Devices that are alike in all of this are one device in the merged file. The class comes first,
/// so that labels are given out class by class.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct DeviceKey {
    class: String,
    name: String,
    vendor: String,
    driver: String,
    os: String,
    subgroup_width: Option<u32>,
}

impl DeviceKey {
    fn new(device: &Device, rules: &MergeRules) -> Self {
        Self {
            class: rules.class_of(device),
            name: device.name.clone(),
            vendor: device.vendor.clone(),
            driver: device.driver.clone(),
            os: device.os.clone(),
            subgroup_width: device.subgroup_width,
        }
    }
}

/// Labels the devices anew, since two runners both have a `vulkan0`. Tells each source its new
/// names, and returns the devices of the merged file.
pub fn relabel(sources: &mut [Source], rules: &MergeRules) -> Vec<Device> {
    let mut distinct = BTreeMap::new();
    for device in sources.iter().flat_map(|source| &source.header.devices) {
        distinct.insert(DeviceKey::new(device, rules), device.clone());
    }
    let mut taken = BTreeSet::new();
    for device in distinct.values_mut() {
        device.label = take_label(device, &mut taken).to_string();
    }
    for source in sources {
        for device in &source.header.devices {
            let key = DeviceKey::new(device, rules);
            source.merged_names.push(MergedName {
                label: distinct[&key].label.clone(),
                class: key.class,
                is_host: device.is_host(),
            });
        }
    }
    distinct.into_values().collect()
}

/// Takes the first free label that differs from the device's own only in its index.
fn take_label(device: &Device, taken: &mut BTreeSet<Label>) -> Label {
    let own_label = device.label.parse::<Label>().ok();
    let mut label = Label {
        backend: device.backend,
        software: device.software,
        index: 0,
        width: own_label.and_then(|label| label.width),
    };
    while !taken.insert(label) {
        label.index += 1;
    }
    label
}

/// Names each runner that used software because it found no GPU.
pub fn check_fallbacks(sources: &[Source]) -> Vec<Problem> {
    let mut problems = Vec::new();
    let mut all_fell_back = true;
    for source in sources {
        for device in &source.header.devices {
            if source.fell_back_on(device) {
                problems.push(Problem::incomplete(format!(
                    "{} (shard {}) fell back on software: {}",
                    source.path.display(),
                    source.shard(),
                    device.name
                )));
            } else if !device.is_host() {
                all_fell_back = false;
            }
        }
    }
    if all_fell_back && !problems.is_empty() {
        problems.push(Problem::incomplete(NO_GPU));
    }
    problems
}

/// Finds the devices that meet each entry of `[merge] require` in the merged file's `header`. An
/// entry that none meets goes to `problems`.
pub fn find_required(
    sources: &[Source],
    header: &Header,
    problems: &mut Vec<Problem>,
) -> Vec<Required> {
    let mut found = Vec::new();
    for entry in &header.merge.require {
        let mut labels = BTreeSet::new();
        for source in sources {
            for (device, name) in std::iter::zip(&source.header.devices, &source.merged_names) {
                if entry.matches_in_merge(device) && !source.fell_back_on(device) {
                    labels.insert(name.label.clone());
                }
            }
        }
        if labels.is_empty() {
            let mut message = format!("no results are from the required device {entry}");
            if header
                .devices
                .iter()
                .any(|device| entry.matches_in_merge(device))
            {
                message += ": the only match is software that a runner fell back on";
            }
            let help = "run the tests on such a device, or remove it from `[merge] require`";
            problems.push(Problem::incomplete(message).with_help(help));
        } else {
            found.push(Required {
                entry: entry.to_string(),
                labels,
            });
        }
    }
    found
}
