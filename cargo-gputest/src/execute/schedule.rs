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
    let jobs = jobs
        .unwrap_or(cores.min(MOST_DEFAULT_JOBS))
        .min(most_useful);

    let group = |adapters: Vec<&Device>| {
        // A worker's first case also waits for its device, and a driver opens one at a time.
        let opening = adapters
            .iter()
            .map(|device| device.open_seconds)
            .fold(0.0, f64::max);
        let allowance =
            Duration::try_from_secs_f64(2.0 * opening * jobs as f64).unwrap_or_default();
        let labels = adapters.iter().map(|device| device.label.clone()).collect();
        Group {
            labels,
            timeout: timeout.unwrap_or(DEFAULT_TIMEOUT) + allowance,
        }
    };

    let cases = plan.cases();
    let mut by_places: BTreeMap<_, Vec<CaseId>> = BTreeMap::new();
    for &id in &cases {
        by_places
            .entry(places(&catalog.case(id).traits.needs, config, jobs))
            .or_default()
            .push(id);
    }
    let heavy = by_places.iter().rev().filter(|(places, _)| **places > 1);
    let untimed: Vec<_> = cases
        .into_iter()
        .filter(|&id| timeout.is_none() && config.holds_back(catalog.case(id).traits))
        .collect();
    Schedule {
        groups: by_hardware(plan).into_iter().map(group).collect(),
        jobs,
        heavy: heavy
            .map(|(places, cases)| (filterset::covering(catalog, cases), *places))
            .collect(),
        untimed: (!untimed.is_empty()).then(|| filterset::covering(catalog, &untimed)),
    }
}

/// The plan's adapters, with any two that may drive the same hardware in one group.
fn by_hardware(plan: &Plan) -> Vec<Vec<&Device>> {
    let mut groups: Vec<Vec<&Device>> = Vec::new();
    for Partition { device, .. } in &plan.partitions {
        let shares =
            |group: &mut Vec<&Device>| group.iter().any(|it| it.may_share_hardware(device));
        let mut joined: Vec<_> = groups.extract_if(.., shares).flatten().collect();
        joined.push(device);
        groups.push(joined);
    }
    groups
}

/// How many of a device's `jobs` places a case takes: each stands for an equal share of its memory.
fn places(needs: &Needs, config: &Config, jobs: usize) -> usize {
    let share = (config.devices.memory / jobs as u64).max(1);
    if needs.exclusive {
        jobs
    } else {
        needs.memory.div_ceil(share).clamp(1, jobs as u64) as usize
    }
}

#[cfg(test)]
mod tests {
    use gputest_metadata::label::Label;

    use super::*;

    #[test]
    fn cases_that_run_together_fit_in_the_memory() {
        let config = Config::default();
        let of = |memory, exclusive| {
            places(
                &Needs {
                    memory,
                    exclusive,
                    ..Needs::default()
                },
                &config,
                8,
            )
        };
        assert_eq!(
            [
                of(0, false),
                of(512 << 20, false),
                of((512 << 20) + 1, false)
            ],
            [1, 1, 2]
        );
        assert_eq!([of(u64::MAX, false), of(0, true)], [8, 8]);
    }

    /// The groups of some adapters, each given as its label, its vendor and perhaps its address.
    fn groups(adapters: &[&str]) -> Vec<String> {
        let partition = |adapter: &&str| {
            let words: Vec<_> = adapter.split(' ').map(str::to_owned).collect();
            let Label {
                backend, software, ..
            } = words[0].parse().unwrap();
            let device = Device {
                label: words[0].clone(),
                vendor: words[1].clone(),
                pci: words.get(2).cloned(),
                backend,
                software,
                ..Device::default()
            };
            Partition {
                device,
                runs: Vec::new(),
                skips: Vec::new(),
            }
        };
        let plan = Plan {
            partitions: adapters.iter().map(partition).collect(),
        };
        let groups = schedule(&plan, &Catalog::default(), &Config::default(), None, None).groups;
        let mut labels: Vec<_> = groups.iter().map(|group| group.labels.join(" ")).collect();
        labels.sort();
        labels
    }

    #[test]
    fn adapters_of_one_card_share_a_group() {
        assert_eq!(
            groups(&["vulkan0 amd a", "vulkan1 amd b", "dx120 amd a"]),
            ["vulkan0 dx120", "vulkan1"]
        );
        assert_eq!(
            groups(&["vulkan0 amd a", "vulkan-sw0 mesa", "gl-sw0 mesa"]),
            ["vulkan-sw0 gl-sw0", "vulkan0"]
        );
    }

    #[test]
    fn an_adapter_without_an_address_joins_every_card_that_it_could_be() {
        let with_gl = |gl| groups(&["vulkan0 intel a", "vulkan1 nvidia b", gl]);
        assert_eq!(with_gl("gl0 nvidia"), ["vulkan0", "vulkan1 gl0"]);
        assert_eq!(with_gl("gl0 0x0000"), ["vulkan0 vulkan1 gl0"]);
        // Twins on Direct3D 12 are two cards, but either could be the one that Vulkan drives.
        assert_eq!(groups(&["dx120 amd", "dx121 amd"]), ["dx120", "dx121"]);
        assert_eq!(
            groups(&["vulkan1 amd b", "dx120 amd", "dx121 amd"]),
            ["vulkan1 dx120 dx121"]
        );
    }
}
