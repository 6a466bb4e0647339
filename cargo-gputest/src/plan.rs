//! From a selection and some devices to what each device runs and skips.

use std::collections::{BTreeMap, BTreeSet};

use gputest_metadata::config::Config;
use gputest_metadata::device::Device;
use gputest_metadata::name;
use gputest_metadata::record::{Record, Status};

use crate::catalog::{CaseId, Catalog};
use crate::devices::{self, Devices};
use crate::select::Selection;
use crate::shard::Shard;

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
        self.starts()
            .into_iter()
            .map(round)
            .filter(|round| round.plan.test_count() > 0)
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
            let mut partition = Partition {
                device: device.clone(),
                runs: Vec::new(),
                skips: Vec::new(),
            };
            let general = !devices.only_for_terms.contains(&device.label);
            let among = |labels: &[_]| {
                labels
                    .iter()
                    .any(|&label| devices::is_labelled(device, label))
            };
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
        Self {
            partitions: devices.all.iter().map(partition).collect(),
        }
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
        let runs = self
            .partitions
            .iter()
            .flat_map(|partition| partition.runs.iter().copied());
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
        for Partition {
            device,
            runs,
            skips,
        } in &mut self.partitions
        {
            runs.retain(|id| keep(device, *id));
            skips.retain(|(id, _)| keep(device, *id));
        }
    }

    /// A record for each case that a device skips.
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
