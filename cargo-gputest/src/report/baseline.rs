//! The timings of an earlier run of `perf`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use gputest_metadata::device::Device;
use gputest_metadata::diagnostic::{Diagnostic, Label};
use gputest_metadata::name;
use gputest_metadata::record::Record;
use gputest_metadata::timing::Timing;
use gputest_metadata::warning::Warning;

use crate::catalog::Catalog;
use crate::discover::Scope;
use crate::error::Error;
use crate::plan::{Partition, Plan};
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
    timings: BTreeMap<TimingKey, Timing>,
    /// The keys of the timings that this run has measured again.
    renewed: BTreeSet<TimingKey>,
    selection: Selected,
    /// The cargo profile of its suites, unless an older release wrote it.
    pub profile: Option<String>,
}

/// A case on a class of device. A label would not do, since labels differ between machines.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct TimingKey {
    class: String,
    suite: String,
    name: String,
}

impl TimingKey {
    fn new(device: &Device, record: &Record) -> Self {
        Self {
            class: device.class(),
            suite: record.suite.clone(),
            name: record.name.clone(),
        }
    }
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
            profile: reader.header.profile.clone(),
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
        if let Some(timing) = record.timing {
            self.timings.insert(TimingKey::new(device, record), timing);
        }
    }

    pub(super) fn timing(&self, device: &Device, record: &Record) -> Option<&Timing> {
        self.timings.get(&TimingKey::new(device, record))
    }

    /// The suite and the name of each case that it has a timing for, on any device.
    pub fn cases(&self) -> impl Iterator<Item = (&str, &str)> {
        self.timings.keys().map(|key| (&*key.suite, &*key.name))
    }

    pub(super) fn mark_renewed(&mut self, device: &Device, record: &Record) {
        self.renewed.insert(TimingKey::new(device, record));
    }

    /// Names the timings that would be lost if this run's results replaced it.
    pub(super) fn not_renewed(&self) -> Vec<String> {
        self.timings
            .keys()
            .filter(|key| !self.renewed.contains(key))
            .map(|key| format!("{} on {}", key.name, key.class))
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
        // Other flags leave cases out on purpose.
        let comparable = if have_same_flags(&self.selection, &header.selection) {
            selection
        } else {
            None
        };
        let mut lost = Vec::new();
        for partition in &plan.partitions {
            lost.extend(self.vanished_on(partition, header, catalog, scope, comparable));
        }
        if lost.is_empty() {
            return None;
        }
        let headline = format!(
            "{} vanished since the baseline {} was written",
            counted(lost.len(), "timed case"),
            self.path.display()
        );
        let report = Diagnostic::new(headline)
            .with(Label::Quote, lost.join("\n"))
            .help("if that is intended, write a new baseline by running without --baseline");
        Some(Warning::new("vanished", report.to_string()))
    }

    /// A line for each case that one device has lost, with the reason.
    fn vanished_on(
        &self,
        partition: &Partition,
        header: &Header,
        catalog: &Catalog,
        scope: &Scope,
        selection: Option<&Selection>,
    ) -> Vec<String> {
        let own_class = partition.device.class();
        let skips: BTreeMap<_, _> = partition.skips.iter().map(|(id, why)| (id, why)).collect();
        let mut lost = Vec::new();
        for TimingKey { class, suite, name } in self.timings.keys() {
            // The cases of other devices, shards and packages are not this run's to time.
            let is_in_shard = header.shard.is_none_or(|shard| shard.holds(name));
            if *class != own_class || !is_in_shard || !scope.holds(suite) {
                continue;
            }
            let test = name::on_device(&partition.device.label, name);
            let Some(id) = catalog.find(suite, name) else {
                lost.push(format!("{test}: {suite} no longer declares it"));
                continue;
            };
            if let Some(reason) = skips.get(&id) {
                lost.push(format!("{test}: it is skipped: {reason}"));
            } else if let Some(selection) = selection
                && !selection.cases.contains_key(&id)
            {
                lost.push(format!("{test}: the same flags no longer select it"));
            }
        }
        lost
    }
}

/// Whether two selections were typed alike, whatever cases they came to.
fn have_same_flags(a: &Selected, b: &Selected) -> bool {
    let only_flags = |selected: &Selected| Selected {
        cases: 0,
        host_cases: 0,
        hash: String::new(),
        ..selected.clone()
    };
    only_flags(a) == only_flags(b)
}
