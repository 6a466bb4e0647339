//! From a selection and some devices to what each device runs and skips.

use std::collections::{BTreeMap, BTreeSet};

use gputest_metadata::config::Config;
use gputest_metadata::device::Device;
use gputest_metadata::label::Label;
use gputest_metadata::name;
use gputest_metadata::record::{Record, Status};

use crate::catalog::{CaseId, Catalog};
use crate::devices::{self, Devices};
use crate::select::{Placement, Selection};
use crate::shard::Shard;

/// What each device does with the selected cases of one shard.
#[derive(Clone, Debug)]
pub struct Plan {
    pub partitions: Vec<Partition>,
}

/// One device's share of a plan.
#[derive(Clone, Debug)]
pub struct Partition {
    pub device: Device,
    /// The cases that it runs, sorted.
    pub runs: Vec<CaseId>,
    /// The cases that it skips, each with the reason. nextest has no skip at run time, so it never
    /// sees these.
    pub skips: Vec<(CaseId, String)>,
}

/// The seeds with which cases run.
#[derive(Clone, Debug)]
pub enum Seeds {
    /// Every case runs with each of `count` seeds from `first`.
    Consecutive { first: u64, count: u32 },
    /// Each case runs with seeds of its own, as under `--failed`.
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
            Self::OfCases(seeds) => match seeds.get(&case) {
                Some(own) => own.len() as u32,
                None => 0,
            },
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

    /// Splits a plan into rounds, none of which is empty.
    pub fn rounds(&self, whole: &Plan) -> impl Iterator<Item = Round> {
        // One at a time, since each round holds a copy of the plan.
        self.starts()
            .into_iter()
            .map(move |(seed, repeat)| Round {
                plan: self.cases_with_seed(whole, seed),
                seed,
                repeat,
            })
            .filter(|round| round.plan.test_count() > 0)
    }

    fn cases_with_seed(&self, whole: &Plan, seed: u64) -> Plan {
        let mut plan = whole.clone();
        if let Self::OfCases(seeds) = self {
            plan.retain_cases(|_, id| seeds.get(&id).is_some_and(|own| own.contains(&seed)));
        }
        plan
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
        let mut partitions = Vec::new();
        for device in &devices.all {
            let is_only_for_terms = devices.only_for_terms.contains(&device.label);
            let mut runs = Vec::new();
            let mut skips = Vec::new();
            for &id in &cases {
                let needs = &catalog.case(id).traits.needs;
                let placement = &selection.cases[&id];
                if !device.takes(needs) || !is_placed_on(placement, device, is_only_for_terms) {
                    continue;
                }
                let suite = &catalog.suites[id.suite].catalog;
                let mut reason = config.skip_reason(device, suite, id.case);
                if let Some(seen) = devices.as_seen_by(id.suite, device) {
                    reason = reason.or(seen.lacks(needs));
                }
                match reason {
                    Some(reason) => skips.push((id, reason)),
                    None => runs.push(id),
                }
            }
            tracing::debug!(
                device = %device.label,
                in_shard = cases.len(),
                runs = runs.len(),
                skips = skips.len(),
                "planned a device"
            );
            partitions.push(Partition {
                device: device.clone(),
                runs,
                skips,
            });
        }
        Self { partitions }
    }

    pub fn devices(&self) -> impl Iterator<Item = &Device> {
        self.partitions.iter().map(|partition| &partition.device)
    }

    /// How many tests nextest will run.
    pub fn test_count(&self) -> usize {
        self.partitions
            .iter()
            .map(|partition| partition.runs.len())
            .sum()
    }

    /// The cases that run on at least one device, sorted.
    pub fn cases(&self) -> Vec<CaseId> {
        let distinct: BTreeSet<CaseId> = self
            .partitions
            .iter()
            .flat_map(|partition| partition.runs.iter().copied())
            .collect();
        distinct.into_iter().collect()
    }

    /// Keeps the tests for which `keep` holds, given their suite and their name in nextest.
    pub fn retain_tests(&mut self, catalog: &Catalog, keep: impl Fn(&str, String) -> bool) {
        self.retain_cases(|device, id| {
            let case = catalog.case(id);
            keep(case.suite, name::on_device(&device.label, case.name))
        });
    }

    /// Keeps the cases for which `keep` holds on a device, whether they run or are skipped there.
    pub fn retain_cases(&mut self, keep: impl Fn(&Device, CaseId) -> bool) {
        for partition in &mut self.partitions {
            let device = &partition.device;
            partition.runs.retain(|id| keep(device, *id));
            partition.skips.retain(|(id, _)| keep(device, *id));
        }
    }

    /// Makes a record for each case that a device skips.
    pub fn skipped(&self, catalog: &Catalog, seed: u64) -> impl Iterator<Item = Record> {
        self.partitions.iter().flat_map(move |partition| {
            partition.skips.iter().map(move |(id, reason)| Record {
                suite: catalog.case(*id).suite.to_owned(),
                device: partition.device.label.clone(),
                name: catalog.case(*id).name.to_owned(),
                status: Status::Skip,
                seed,
                message: reason.clone(),
                ..Record::default()
            })
        })
    }
}

/// Whether the terms put a case on this device.
fn is_placed_on(placement: &Placement, device: &Device, is_only_for_terms: bool) -> bool {
    let names_device = |label: &Label| devices::is_labelled(device, *label);
    if placement.not_on.iter().any(names_device) {
        return false;
    }
    // A device that one term brought into the run gets no other term's cases.
    (placement.anywhere && !is_only_for_terms) || placement.also_on.iter().any(names_device)
}
