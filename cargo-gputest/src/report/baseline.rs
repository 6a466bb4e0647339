//! The timings of an earlier run of `perf`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use gputest_metadata::device::Device;
use gputest_metadata::name;
use gputest_metadata::record::Record;
use gputest_metadata::timing::Timing;
use gputest_metadata::warning::Warning;

use crate::catalog::Catalog;
use crate::discover::Scope;
use crate::error::Error;
use crate::plan::Plan;
use crate::results::{Header, Reader, Selected};
use crate::select::Selection;
use crate::terminal::counted;

#[derive(Default)]
pub struct Baseline {
    pub(super) path: PathBuf,
    /// How much slower a case may be, as a share.
    pub(super) threshold: f64,
    /// Whether a timing that is too noisy to judge is only a warning.
    pub(super) allows_noise: bool,
    /// By class of device, suite and name. Labels differ between machines.
    timings: BTreeMap<[String; 3], Timing>,
    /// The keys of those that this run has timed again.
    renewed: BTreeSet<[String; 3]>,
    selection: Selected,
}

impl Baseline {
    pub fn read(path: PathBuf, threshold: f64, allows_noise: bool) -> Result<Self, Error> {
        let mut reader = Reader::open(&path)?;
        let selection = reader.header.selection.clone();
        let mut baseline = Self {
            path,
            threshold,
            allows_noise,
            selection,
            ..Self::default()
        };
        while let Some(record) = reader.next().transpose()? {
            if let Some(device) = reader.header.device(&record.device) {
                baseline.add(device, &record);
            }
        }
        Ok(baseline)
    }

    pub(super) fn add(&mut self, device: &Device, record: &Record) {
        self.timings
            .extend(record.timing.map(|timing| (key(device, record), timing)));
    }

    pub(super) fn timing(&self, device: &Device, record: &Record) -> Option<&Timing> {
        self.timings.get(&key(device, record))
    }

    pub(super) fn mark_renewed(&mut self, device: &Device, record: &Record) {
        self.renewed.insert(key(device, record));
    }

    /// Names the timings that would be lost if this run's results replaced it.
    pub(super) fn not_renewed(&self) -> Vec<String> {
        let keys = self
            .timings
            .keys()
            .filter(|key| !self.renewed.contains(*key));
        keys.map(|[class, _, name]| format!("{name} on {class}"))
            .collect()
    }

    /// Names the cases that it has timings for and that the run of `header` has lost: those that are
    /// no longer declared, that their device now skips, or that the same flags no longer select.
    /// `selection` is `None` if more than the flags has narrowed it.
    pub fn vanished(
        &self,
        header: &Header,
        catalog: &Catalog,
        scope: &Scope,
        selection: Option<&Selection>,
        plan: &Plan,
    ) -> Option<Warning> {
        let flags = |of: &Selected| Selected {
            cases: 0,
            hash: String::new(),
            ..of.clone()
        };
        let selection = selection.filter(|_| flags(&self.selection) == flags(&header.selection));
        let mut lost = Vec::new();
        for partition in &plan.partitions {
            let own_class = partition.device.class();
            let skips: BTreeMap<_, _> = partition.skips.iter().map(|(id, why)| (id, why)).collect();
            for [class, suite, name] in self.timings.keys() {
                let is_in_shard = header.shard.is_none_or(|shard| shard.holds(name));
                if *class != own_class || !is_in_shard || !scope.holds(suite) {
                    continue;
                }
                let why = match catalog.find(suite, name) {
                    None => format!("{suite} no longer declares it"),
                    Some(id) if skips.contains_key(&id) => format!("skipped: {}", skips[&id]),
                    Some(id) if selection.is_some_and(|it| !it.cases.contains_key(&id)) => {
                        "the same flags no longer select it".to_owned()
                    }
                    Some(_) => continue,
                };
                lost.push(format!(
                    "{}: {why}",
                    name::on_device(&partition.device.label, name)
                ));
            }
        }
        if lost.is_empty() {
            return None;
        }
        let message = format!(
            "{} vanished since the baseline {}\n{}\n\
             help: if that is as it should be, write the baseline anew, without --baseline",
            counted(lost.len(), "timed case"),
            self.path.display(),
            lost.join("\n")
        );
        Some(Warning::new("vanished", message))
    }
}

fn key(device: &Device, record: &Record) -> [String; 3] {
    [device.class(), record.suite.clone(), record.name.clone()]
}
