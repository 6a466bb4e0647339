//! Accounts for every planned case.

use std::collections::BTreeMap;

use gputest_metadata::record::Record;

use crate::catalog::{CaseId, Catalog};
use crate::plan::{Partition, Plan, Seeds};

pub struct Tally<'a> {
    pub catalog: &'a Catalog,
    pub devices: Vec<DeviceTally<'a>>,
    seeds: &'a Seeds,
}

pub struct DeviceTally<'a> {
    pub partition: &'a Partition,
    /// The cases that did not go as expected.
    pub failures: BTreeMap<CaseId, Failed>,
    /// How many records each of the partition's runs has.
    recorded: Vec<u32>,
}

pub struct Failed {
    /// With `--repeat`, the first.
    pub record: Record,
    pub times: usize,
}

impl<'a> Tally<'a> {
    pub fn new(catalog: &'a Catalog, plan: &'a Plan, seeds: &'a Seeds) -> Self {
        let of_device = |partition: &'a Partition| DeviceTally {
            partition,
            failures: BTreeMap::new(),
            recorded: vec![0; partition.runs.len()],
        };
        Self {
            catalog,
            devices: plan.partitions.iter().map(of_device).collect(),
            seeds,
        }
    }

    pub fn add(&mut self, record: &Record) {
        let device = self
            .devices
            .iter_mut()
            .find(|tally| tally.partition.device.label == record.device);
        let Some((device, id)) = device.zip(self.catalog.find(&record.suite, &record.name)) else {
            return;
        };
        if let Ok(index) = device.partition.runs.binary_search(&id) {
            device.recorded[index] += 1;
        }
        if !record.is_as_expected() {
            device
                .failures
                .entry(id)
                .or_insert_with(|| Failed {
                    record: record.clone(),
                    times: 0,
                })
                .times += 1;
        }
    }

    /// The cases planned for a device that have fewer records than repetitions.
    pub fn missing<'t>(
        &'t self,
        device: &'t DeviceTally<'_>,
    ) -> impl Iterator<Item = CaseId> + use<'t> {
        let seeds = self.seeds;
        let runs = std::iter::zip(&device.partition.runs, &device.recorded);
        runs.filter(move |(id, recorded)| **recorded < seeds.count(**id))
            .map(|(id, _)| *id)
    }

    /// A line for each device that has such cases.
    pub fn gaps(&self) -> Vec<String> {
        let gap = |device: &DeviceTally<'_>| {
            let first = self.catalog.case(self.missing(device).next()?).name;
            let (count, label) = (self.missing(device).count(), &device.partition.device.label);
            Some(format!(
                "{count} of the cases planned for {label} left no result, from {first}"
            ))
        };
        self.devices.iter().filter_map(gap).collect()
    }
}

impl DeviceTally<'_> {
    /// The cases that ran and went as expected every time.
    pub fn passed(&self) -> impl Iterator<Item = CaseId> {
        let ran = std::iter::zip(&self.partition.runs, &self.recorded)
            .filter(|(_, recorded)| **recorded > 0);
        ran.map(|(id, _)| *id)
            .filter(|id| !self.failures.contains_key(id))
    }
}

#[cfg(test)]
mod tests {
    use gputest_metadata::device::Device;

    use super::*;

    #[test]
    fn every_planned_case_needs_a_record_for_each_seed() {
        let catalog = Catalog::of_names(["a", "b"]);
        let runs = catalog.ids().collect();
        let partition = Partition {
            device: Device::default(),
            runs,
            skips: Vec::new(),
        };
        let plan = Plan {
            partitions: vec![partition],
        };
        let gaps = |count, names: [&str; 2]| {
            let seeds = Seeds::Consecutive { first: 0, count };
            let mut tally = Tally::new(&catalog, &plan, &seeds);
            for name in names {
                tally.add(&Record {
                    suite: "p::t".into(),
                    name: name.into(),
                    ..Record::default()
                });
            }
            tally.gaps().len()
        };
        assert_eq!(
            [
                gaps(1, ["a", "b"]),
                gaps(2, ["a", "b"]),
                gaps(1, ["a", "a"])
            ],
            [0, 1, 1]
        );
    }
}
