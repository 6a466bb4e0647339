//! `--failed`: from the failures of an earlier run to a plan that tries them again.
//!
//! This file works on plain values. The files that hold failures are in [`store`].

pub mod store;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use gputest_metadata::device::Device;
use gputest_metadata::record::Record;

use crate::args::RunArgs;
use crate::catalog::{CaseId, Catalog, package_of};
use crate::discover::Scope;
use crate::error::Error;
use crate::plan::{Plan, Seeds};
use crate::results::Header;
use crate::select::{self, Filter};

/// The cases of an earlier run that did not go as expected. There is at least one.
pub struct Failures {
    header: Header,
    records: Vec<Record>,
    origin: Origin,
}

/// Where a run's failures come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// This workspace's last run, so its device labels still mean what they did.
    LastRun,
    /// A results file, which any machine may have written.
    File,
}

/// What is to run in order to try the failures again.
pub struct RetryPlan {
    pub plan: Plan,
    pub seeds: Seeds,
    /// The classes of device on which cases failed, and which the plan does not have.
    pub missing_classes: Vec<String>,
}

/// How like another a device is. Greater is more alike, and an earlier field outranks a later one.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Similarity {
    same_class: bool,
    same_class_and_label: bool,
    same_backend: bool,
}

impl Similarity {
    fn between(one: &Device, other: &Device) -> Self {
        let same_class = one.class() == other.class();
        Self {
            same_class,
            // On another machine, the same label may belong to any card.
            same_class_and_label: same_class && one.label == other.label,
            same_backend: one.backend == other.backend,
        }
    }
}

impl Failures {
    /// Picks the failures out of a run's records. Returns `None` if there are none.
    pub fn among<'a>(
        header: &Header,
        records: impl Iterator<Item = &'a Record>,
        origin: Origin,
    ) -> Option<Self> {
        let records: Vec<Record> = records
            .filter(|record| !record.is_as_expected())
            .cloned()
            .collect();
        if records.is_empty() {
            return None;
        }
        Some(Self {
            header: header.clone(),
            records,
            origin,
        })
    }

    /// Returns `args` with the failures' packages and devices, where it names none of its own, and
    /// with the checks that the earlier run had.
    pub fn complete_args(&self, mut args: RunArgs, is_perf: bool) -> RunArgs {
        let cargo = &mut args.source.cargo;
        if cargo.package.is_empty() && !cargo.workspace {
            let packages = self.distinct(|record| package_of(&record.suite));
            cargo.package = packages.into_iter().map(str::to_owned).collect();
        }
        if self.origin == Origin::LastRun && !args.devices.names_a_device() {
            let labels = self.distinct(|record| &record.device);
            args.devices.backend = labels
                .iter()
                .filter_map(|label| label.parse().ok())
                .collect();
        }
        // A plain run would pass what only a warning or the sanitizer can fail.
        args.strict |= self.header.is_strict();
        if !is_perf {
            args.sanitize |= self.header.is_sanitized();
        }
        args
    }

    /// Returns `filter` with a term for each failure, unless it has terms of its own.
    pub fn complete_filter(&self, mut filter: Filter) -> Result<Filter, Error> {
        // The failures may be opt-in or ad hoc cases.
        filter.args.all = true;
        filter.args.adhoc |= self.header.selection.adhoc;
        if filter.include.is_empty() {
            for name in self.distinct(|record| &record.name) {
                filter.include.push(select::term_for(name).parse()?);
            }
            filter.includes_earlier_failures = true;
        }
        Ok(filter)
    }

    /// Warns of each way in which a run with these `flags` may pass what the earlier one failed.
    pub fn warnings(&self, flags: &[String], is_perf: bool) -> Vec<String> {
        let mut warnings = Vec::new();
        // Only a case that passed is timed, so one that has a timing failed against a baseline.
        if !is_perf && self.records.iter().any(|record| record.timing.is_some()) {
            warnings.push(
                "some cases failed under `perf`: only `perf --failed --baseline FILE` times them again"
                    .to_owned(),
            );
        }
        if self.header.flags.iter().any(|flag| !flags.contains(flag)) {
            let earlier_flags = self.header.flags.join(" ");
            warnings.push(format!(
                "these cases failed with {earlier_flags}: pass the same flags to repeat that run"
            ));
        }
        warnings
    }

    /// Narrows `plan` to the failures, each with its seeds, and on the devices most like the one
    /// that it failed on.
    pub fn retry_plan(&self, mut plan: Plan, catalog: &Catalog) -> RetryPlan {
        let devices: Vec<Device> = plan.devices().cloned().collect();
        let mut kept: BTreeSet<(&str, CaseId)> = BTreeSet::new();
        let mut seeds: BTreeMap<CaseId, BTreeSet<u64>> = BTreeMap::new();
        let mut missing_classes = Vec::new();

        for earlier_device in &self.header.devices {
            let records: Vec<&Record> = self
                .records
                .iter()
                .filter(|record| record.device == earlier_device.label)
                .collect();
            if records.is_empty() {
                continue;
            }
            let class = earlier_device.class();
            if devices.iter().all(|device| device.class() != class) {
                missing_classes.push(class);
            }
            let substitutes = most_similar(&devices, earlier_device);
            for record in records {
                // `vanished` reports the cases that are not found.
                let Some(id) = catalog.find(&record.suite, &record.name) else {
                    continue;
                };
                seeds.entry(id).or_default().insert(record.seed);
                for device in &substitutes {
                    kept.insert((&device.label, id));
                }
            }
        }

        plan.retain_cases(|device, id| kept.contains(&(device.label.as_str(), id)));
        RetryPlan {
            plan,
            seeds: Seeds::OfCases(seeds),
            missing_classes,
        }
    }

    /// Gives a line for each failed case that the packages in `scope` have ceased to declare.
    pub fn vanished(&self, catalog: &Catalog, scope: &Scope) -> BTreeSet<String> {
        let mut lines = BTreeSet::new();
        for Record { suite, name, .. } in &self.records {
            if scope.holds(suite) && catalog.find(suite, name).is_none() {
                lines.insert(format!(
                    "`{name}` failed, and cannot run again: {suite} no longer declares it"
                ));
            }
        }
        lines
    }

    /// Whether a run of this plan tries every failure again.
    pub fn are_all_in(&self, plan: &Plan, catalog: &Catalog) -> bool {
        let planned = plan.cases();
        self.records.iter().all(|record| {
            let id = catalog.find(&record.suite, &record.name);
            id.is_some_and(|id| planned.binary_search(&id).is_ok())
        })
    }

    /// The values that one field of the records has.
    fn distinct(&self, field: fn(&Record) -> &str) -> BTreeSet<&str> {
        self.records.iter().map(field).collect()
    }
}

/// Those of `devices` that are most like `model`. If none is like it at all, that is all of them.
fn most_similar<'a>(devices: &'a [Device], model: &Device) -> Vec<&'a Device> {
    let similarity = |device: &Device| Similarity::between(device, model);
    let best = devices.iter().map(similarity).max().unwrap_or_default();
    devices
        .iter()
        .filter(|device| similarity(device) == best)
        .collect()
}
