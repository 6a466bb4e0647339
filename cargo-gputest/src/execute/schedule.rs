//! How a plan's cases share their devices, and how long each may take.

use std::collections::BTreeMap;
use std::time::Duration;

use gputest_metadata::config::Config;
use gputest_metadata::device::{Device, Needs};

use crate::catalog::{CaseId, Catalog};
use crate::nextest::{Group, Schedule, filterset};
use crate::plan::Plan;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

/// Processes take turns on a card, and more than this only queue in the driver.
const MOST_DEFAULT_JOBS: usize = 16;

/// The same where each job starts its worker at once, which opens every device for itself.
const MOST_STANDING_JOBS: usize = 8;

/// The values of `--jobs` and `--timeout`, where they were given.
#[derive(Clone, Copy, Default)]
pub struct Limits {
    pub jobs: Option<usize>,
    pub timeout: Option<Duration>,
}

/// Decides how nextest is to run the plan.
pub fn schedule(plan: &Plan, catalog: &Catalog, config: &Config, limits: Limits) -> Schedule {
    let wanted_jobs = limits.jobs.unwrap_or_else(default_jobs);
    let jobs = wanted_jobs.min(plan.test_count().max(1));
    let timeout = limits.timeout.unwrap_or(DEFAULT_TIMEOUT);

    let mut groups = Vec::new();
    for adapters in by_hardware(plan) {
        groups.push(Group {
            labels: adapters.iter().map(|device| device.label.clone()).collect(),
            timeout: timeout + time_to_open(&adapters, jobs),
        });
    }

    let mut by_places: BTreeMap<usize, Vec<CaseId>> = BTreeMap::new();
    let mut untimed = Vec::new();
    for id in plan.cases() {
        let traits = catalog.case(id).traits;
        let places = places(&traits.needs, config, jobs);
        if places > 1 {
            by_places.entry(places).or_default().push(id);
        }
        // An opt-in case may be a very long sweep, so only `--timeout` limits it.
        if limits.timeout.is_none() && config.holds_back(traits) {
            untimed.push(id);
        }
    }

    // The heaviest come first, since a filterset may cover more than its cases, and the first that
    // matches wins.
    let mut heavy = Vec::new();
    for (places, cases) in by_places.into_iter().rev() {
        heavy.push((filterset::covering(catalog, &cases), places));
    }
    let untimed = if untimed.is_empty() {
        None
    } else {
        Some(filterset::covering(catalog, &untimed))
    };
    Schedule {
        groups,
        jobs,
        heavy,
        untimed,
    }
}

/// The default of `--jobs` for `fuzz` and `--watch`.
pub fn default_standing_jobs() -> usize {
    default_jobs().min(MOST_STANDING_JOBS)
}

fn default_jobs() -> usize {
    match std::thread::available_parallelism() {
        Ok(cores) => cores.get().min(MOST_DEFAULT_JOBS),
        Err(_) => 1,
    }
}

/// Gives the time that a case may spend in waiting for a worker and its device.
fn time_to_open(adapters: &[&Device], jobs: usize) -> Duration {
    let slowest = adapters
        .iter()
        .map(|device| device.open_seconds)
        .fold(0.0, f64::max);
    // Devices are opened one at a time, with pauses as long between them. With the loading of its
    // driver, each takes up to three times what the probe has measured.
    Duration::try_from_secs_f64(6.0 * slowest * jobs as f64).unwrap_or_default()
}

/// Groups the plan's adapters, so that any two that may drive the same hardware are together.
fn by_hardware(plan: &Plan) -> Vec<Vec<&Device>> {
    let mut groups: Vec<Vec<&Device>> = Vec::new();
    for device in plan.devices() {
        // An adapter without an address may be any of several cards, and then joins their groups.
        let mut joined = Vec::new();
        for group in std::mem::take(&mut groups) {
            if group.iter().any(|member| member.may_share_hardware(device)) {
                joined.extend(group);
            } else {
                groups.push(group);
            }
        }
        joined.push(device);
        groups.push(joined);
    }
    groups
}

/// Says how many of a device's `jobs` places a case takes. Each stands for an equal share of the
/// device's memory.
fn places(needs: &Needs, config: &Config, jobs: usize) -> usize {
    if needs.exclusive {
        return jobs;
    }
    let share = (config.devices.memory / jobs as u64).max(1);
    needs.memory.div_ceil(share).clamp(1, jobs as u64) as usize
}

#[cfg(test)]
mod tests {
    use gputest_metadata::label::Label;

    use super::*;
    use crate::plan::Partition;

    #[test]
    fn cases_that_run_together_fit_in_the_memory() {
        let places_of = |memory, exclusive| {
            let needs = Needs {
                memory,
                exclusive,
                ..Needs::default()
            };
            places(&needs, &Config::default(), 8)
        };
        assert_eq!(places_of(0, false), 1);
        assert_eq!(places_of(512 << 20, false), 1);
        assert_eq!(places_of((512 << 20) + 1, false), 2);
        assert_eq!(places_of(u64::MAX, false), 8);
        assert_eq!(places_of(0, true), 8);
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
        let groups = schedule(
            &plan,
            &Catalog::default(),
            &Config::default(),
            Limits::default(),
        )
        .groups;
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
    fn the_host_may_use_any_card_and_so_joins_them_all() {
        assert_eq!(
            groups(&["vulkan0 amd a", "vulkan1 amd b", "host none"]),
            ["vulkan0 vulkan1 host"]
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
