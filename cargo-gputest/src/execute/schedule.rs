//! How a plan's cases share their devices, and how long each may take.

use std::collections::BTreeMap;
use std::time::Duration;

use gputest_metadata::config::Config;
use gputest_metadata::device::{Device, Needs};

use crate::catalog::{CaseId, Catalog};
use crate::nextest::{Group, Schedule, filterset};
use crate::plan::{Partition, Plan};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

/// Processes take turns on a card, and more than this only queue in the driver.
const MOST_DEFAULT_JOBS: usize = 8;

/// `jobs` and `timeout` are the flags, where they were given.
pub fn schedule(
    plan: &Plan,
    catalog: &Catalog,
    config: &Config,
    jobs: Option<usize>,
    timeout: Option<Duration>,
) -> Schedule {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let most_useful = plan.test_count().max(1);
    let jobs = jobs.unwrap_or(cores.min(MOST_DEFAULT_JOBS)).min(most_useful);

    let mut by_hardware: BTreeMap<_, Vec<&Device>> = BTreeMap::new();
    for Partition { device, .. } in &plan.partitions {
        by_hardware.entry(device.physical()).or_default().push(device);
    }
    let group = |adapters: Vec<&Device>| {
        // A worker's first case also waits for its device, and a driver opens one at a time.
        let opening = adapters.iter().map(|device| device.open_seconds).fold(0.0, f64::max);
        let allowance =
            Duration::try_from_secs_f64(2.0 * opening * jobs as f64).unwrap_or_default();
        let labels = adapters.iter().map(|device| device.label.clone()).collect();
        Group { labels, timeout: timeout.unwrap_or(DEFAULT_TIMEOUT) + allowance }
    };

    let cases = plan.cases();
    let mut by_places: BTreeMap<_, Vec<CaseId>> = BTreeMap::new();
    for &id in &cases {
        by_places.entry(places(&catalog.case(id).traits.needs, config, jobs)).or_default().push(id);
    }
    let heavy = by_places.iter().rev().filter(|(places, _)| **places > 1);
    let untimed: Vec<_> = cases
        .into_iter()
        .filter(|&id| timeout.is_none() && config.holds_back(catalog.case(id).traits))
        .collect();
    Schedule {
        groups: by_hardware.into_values().map(group).collect(),
        jobs,
        heavy: heavy
            .map(|(places, cases)| (filterset::covering(catalog, cases), *places))
            .collect(),
        untimed: (!untimed.is_empty()).then(|| filterset::covering(catalog, &untimed)),
    }
}

/// How many of a device's `jobs` places a case takes: each stands for an equal share of its memory.
fn places(needs: &Needs, config: &Config, jobs: usize) -> usize {
    let share = (config.devices.memory / jobs as u64).max(1);
    if needs.exclusive { jobs } else { needs.memory.div_ceil(share).clamp(1, jobs as u64) as usize }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cases_that_run_together_fit_in_the_memory() {
        let config = Config::default();
        let of = |memory, exclusive| {
            places(&Needs { memory, exclusive, ..Needs::default() }, &config, 8)
        };
        assert_eq!([of(0, false), of(512 << 20, false), of((512 << 20) + 1, false)], [1, 1, 2]);
        assert_eq!([of(u64::MAX, false), of(0, true)], [8, 8]);
    }

    #[test]
    fn adapters_of_one_card_share_a_group() {
        let device = |label: &str, pci: &str| {
            let device = Device { label: label.into(), pci: Some(pci.into()), ..Device::default() };
            Partition { device, runs: Vec::new(), skips: Vec::new() }
        };
        let plan = Plan {
            partitions: vec![device("vulkan0", "a"), device("vulkan1", "b"), device("gl0", "a")],
        };
        let groups = schedule(&plan, &Catalog::default(), &Config::default(), None, None).groups;
        let labels: Vec<_> = groups.iter().map(|group| group.labels.join(" ")).collect();
        assert_eq!(labels, ["vulkan0 gl0", "vulkan1"]);
    }
}
