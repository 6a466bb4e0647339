//! From a selection and some devices to the tests that nextest will run, and how.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use gputest_metadata::config::Config;
use gputest_metadata::device::{Device, Needs};
use gputest_metadata::name;

use crate::catalog::{CaseId, Catalog};
use crate::devices::{self, Devices};
use crate::nextest::{Group, Schedule, filterset};
use crate::select::{Selection, Shard};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

/// Processes take turns on a card, and more than this only queue in the driver.
const MOST_DEFAULT_JOBS: usize = 8;

/// What each device does with the selected cases of one shard.
#[derive(Clone, Debug)]
pub struct Plan {
    pub partitions: Vec<Partition>,
}

#[derive(Clone, Debug)]
pub struct Partition {
    pub device: Device,
    /// Sorted.
    pub runs: Vec<CaseId>,
    /// Each with its reason. nextest has no skip at run time, so it never sees these.
    pub skips: Vec<(CaseId, String)>,
}

/// The seeds with which cases run.
#[derive(Clone, Debug)]
pub enum Seeds {
    /// Every case with each of `count` seeds from `first`.
    Consecutive { first: u64, count: u32 },
    /// Each case with its own.
    OfCases(BTreeMap<CaseId, BTreeSet<u64>>),
}

/// One run of nextest: each case of the plan, `repeat` times from `seed`.
pub struct Round {
    pub plan: Plan,
    pub seed: u64,
    pub repeat: u32,
}

impl Seeds {
    /// How many records a case that runs should leave.
    pub fn count(&self, case: CaseId) -> u32 {
        match self {
            Self::Consecutive { count, .. } => *count,
            Self::OfCases(seeds) => seeds.get(&case).map_or(0, |seeds| seeds.len() as u32),
        }
    }

    /// The first seed and the number of repetitions of each round.
    pub fn starts(&self) -> Vec<(u64, u32)> {
        match self {
            Self::Consecutive { first, count } => vec![(*first, *count)],
            Self::OfCases(seeds) => {
                let distinct: BTreeSet<_> = seeds.values().flatten().collect();
                distinct.into_iter().map(|&seed| (seed, 1)).collect()
            }
        }
    }

    /// None of them is empty.
    pub fn rounds(&self, whole: &Plan) -> impl Iterator<Item = Round> {
        let round = move |(seed, repeat)| {
            let mut plan = whole.clone();
            if let Self::OfCases(seeds) = self {
                plan.retain_cases(|_, id| seeds.get(&id).is_some_and(|own| own.contains(&seed)));
            }
            Round { plan, seed, repeat }
        };
        self.starts().into_iter().map(round).filter(|round| round.plan.test_count() > 0)
    }
}

impl Plan {
    pub fn new(
        catalog: &Catalog,
        config: &Config,
        selection: &Selection,
        shard: Option<Shard>,
        devices: &Devices,
    ) -> Self {
        let cases = selection.in_shard(catalog, shard);
        let partition = |device: &Device| {
            let mut partition =
                Partition { device: device.clone(), runs: Vec::new(), skips: Vec::new() };
            let general = !devices.only_for_terms.contains(&device.label);
            let among =
                |labels: &[_]| labels.iter().any(|&label| devices::is_labelled(device, label));
            for &id in &cases {
                let placement = &selection.cases[&id];
                if (placement.anywhere && general || among(&placement.also_on))
                    && !among(&placement.not_on)
                {
                    match config.skip_reason(device, &catalog.suites[id.suite].catalog, id.case) {
                        Some(reason) => partition.skips.push((id, reason)),
                        None => partition.runs.push(id),
                    }
                }
            }
            partition
        };
        Self { partitions: devices.all.iter().map(partition).collect() }
    }

    /// How many tests nextest will run.
    pub fn test_count(&self) -> usize {
        self.partitions.iter().map(|partition| partition.runs.len()).sum()
    }

    /// The cases that run on at least one device, sorted.
    pub fn cases(&self) -> Vec<CaseId> {
        let runs = self.partitions.iter().flat_map(|partition| partition.runs.iter().copied());
        runs.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Keeps the tests for which `keep` holds, given their suite and their name in nextest.
    pub fn retain(&mut self, catalog: &Catalog, keep: impl Fn(&str, String) -> bool) {
        self.retain_cases(|device, id| {
            let case = catalog.case(id);
            keep(case.suite, name::on_device(&device.label, case.name))
        });
    }

    pub fn retain_cases(&mut self, keep: impl Fn(&Device, CaseId) -> bool) {
        for Partition { device, runs, skips } in &mut self.partitions {
            runs.retain(|id| keep(device, *id));
            skips.retain(|(id, _)| keep(device, *id));
        }
    }

    /// What a suite prints when nextest lists it, with or without the tests that are skipped.
    pub fn listing(&self, catalog: &Catalog, suite: usize, with_skips: bool) -> String {
        let mut listing = String::new();
        for Partition { device, runs, skips } in &self.partitions {
            let skips = skips.iter().filter(|_| with_skips).map(|(id, _)| id);
            for id in runs.iter().chain(skips).filter(|id| id.suite == suite) {
                listing += &name::on_device(&device.label, catalog.case(*id).name);
                listing += ": test\n";
            }
        }
        listing
    }

    /// `jobs` and `timeout` are the flags, where they were given.
    pub fn schedule(
        &self,
        catalog: &Catalog,
        config: &Config,
        jobs: Option<usize>,
        timeout: Option<Duration>,
    ) -> Schedule {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let most_useful = self.test_count().max(1);
        let jobs = jobs.unwrap_or(cores.min(MOST_DEFAULT_JOBS)).min(most_useful);

        let mut by_hardware: BTreeMap<_, Vec<&Device>> = BTreeMap::new();
        for Partition { device, .. } in &self.partitions {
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

        let cases = self.cases();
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
            groups: by_hardware.into_values().map(group).collect(),
            jobs,
            heavy: heavy
                .map(|(places, cases)| (filterset::covering(catalog, cases), *places))
                .collect(),
            untimed: (!untimed.is_empty()).then(|| filterset::covering(catalog, &untimed)),
        }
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
        let groups = plan.schedule(&Catalog::default(), &Config::default(), None, None).groups;
        let labels: Vec<_> = groups.iter().map(|group| group.labels.join(" ")).collect();
        assert_eq!(labels, ["vulkan0 gl0", "vulkan1"]);
    }
}
