//! How far a run has got with its plan: which cases have failed, and which have no result yet.

use std::collections::BTreeMap;

use gputest_metadata::record::{Record, Status};

use super::failure::FailedCase;
use crate::catalog::{CaseId, Catalog};
use crate::plan::{Partition, Plan, Seeds};

/// Accounts for every planned case.
pub struct Progress<'a> {
    pub catalog: &'a Catalog,
    pub devices: Vec<DeviceProgress<'a>>,
    seeds: &'a Seeds,
}

pub struct DeviceProgress<'a> {
    pub partition: &'a Partition,
    /// The cases that did not go as expected.
    pub failures: BTreeMap<CaseId, FailedCase>,
    /// What has arrived for each of the partition's runs, in their order.
    arrived: Vec<Arrived>,
}

/// The records of one case so far.
#[derive(Clone, Copy, Default)]
struct Arrived {
    records: u32,
    passes: u32,
}

impl<'a> Progress<'a> {
    pub fn new(catalog: &'a Catalog, plan: &'a Plan, seeds: &'a Seeds) -> Self {
        Self {
            catalog,
            devices: plan.partitions.iter().map(DeviceProgress::new).collect(),
            seeds,
        }
    }

    pub fn add(&mut self, record: &Record) {
        let Some(id) = self.catalog.find(&record.suite, &record.name) else {
            return;
        };
        let device = self
            .devices
            .iter_mut()
            .find(|device| device.label() == record.device);
        if let Some(device) = device {
            device.add(id, record);
        }
    }

    /// The cases planned for a device that have fewer records than seeds.
    pub fn missing(&self, device: &DeviceProgress<'_>) -> Vec<CaseId> {
        std::iter::zip(&device.partition.runs, &device.arrived)
            .filter(|(id, arrived)| arrived.records < self.seeds.count(**id))
            .map(|(id, _)| *id)
            .collect()
    }

    /// A line for each device that has such cases.
    pub fn gaps(&self) -> Vec<String> {
        let mut gaps = Vec::new();
        for device in &self.devices {
            let missing = self.missing(device);
            if let Some(&first) = missing.first() {
                gaps.push(format!(
                    "{} of the cases planned for {} left no result; the first is {}",
                    missing.len(),
                    device.label(),
                    self.catalog.case(first).name
                ));
            }
        }
        gaps
    }
}

impl<'a> DeviceProgress<'a> {
    fn new(partition: &'a Partition) -> Self {
        Self {
            partition,
            failures: BTreeMap::new(),
            arrived: vec![Arrived::default(); partition.runs.len()],
        }
    }

    pub fn label(&self) -> &str {
        &self.partition.device.label
    }

    fn add(&mut self, id: CaseId, record: &Record) {
        // A skipped case is not among the runs.
        if let Ok(index) = self.partition.runs.binary_search(&id) {
            let arrived = &mut self.arrived[index];
            arrived.records += 1;
            if record.status == Status::Pass {
                arrived.passes += 1;
            }
        }
        if !record.is_as_expected() {
            let failure = self.failures.entry(id).or_insert_with(|| FailedCase {
                record: record.clone(),
                seeds: 0,
            });
            failure.seeds += 1;
        }
    }

    /// The cases that ran and passed every time. An expected failure is no pass.
    pub fn passed(&self) -> impl Iterator<Item = CaseId> {
        std::iter::zip(&self.partition.runs, &self.arrived)
            .filter(|(_, arrived)| arrived.records > 0 && arrived.passes == arrived.records)
            .map(|(id, _)| *id)
    }
}

#[cfg(test)]
mod tests {
    use gputest_metadata::device::Device;

    use super::*;

    /// A plan to run every case of `catalog` on one device.
    fn plan(catalog: &Catalog) -> Plan {
        let partition = Partition {
            device: Device::default(),
            runs: catalog.ids().collect(),
            skips: Vec::new(),
        };
        Plan {
            partitions: vec![partition],
        }
    }

    fn record(name: &str, status: Status) -> Record {
        Record {
            suite: "p::t".into(),
            name: name.into(),
            status,
            ..Record::default()
        }
    }

    #[test]
    fn every_planned_case_needs_a_record_for_each_seed() {
        let catalog = Catalog::of_names(["a", "b"]);
        let plan = plan(&catalog);
        let gaps = |count, names: [&str; 2]| {
            let seeds = Seeds::Consecutive { first: 0, count };
            let mut progress = Progress::new(&catalog, &plan, &seeds);
            for name in names {
                progress.add(&record(name, Status::Fail));
            }
            progress.gaps().len()
        };
        assert_eq!(gaps(1, ["a", "b"]), 0);
        assert_eq!(gaps(2, ["a", "b"]), 1);
        assert_eq!(gaps(1, ["a", "a"]), 1);
    }

    #[test]
    fn a_case_has_passed_only_if_every_record_is_a_pass() {
        let catalog = Catalog::of_names(["a", "b", "c", "d"]);
        let plan = plan(&catalog);
        let seeds = Seeds::Consecutive { first: 0, count: 2 };
        let mut progress = Progress::new(&catalog, &plan, &seeds);
        for (name, second) in [
            ("a", Status::Pass),
            ("b", Status::Fail),
            ("c", Status::Xfail),
        ] {
            progress.add(&record(name, Status::Pass));
            progress.add(&record(name, second));
        }
        let passed: Vec<_> = progress.devices[0]
            .passed()
            .map(|id| catalog.case(id).name)
            .collect();
        assert_eq!(passed, ["a"]);
    }
}
