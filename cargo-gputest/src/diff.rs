//! What changed between two results files.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use gputest_metadata::config::MergeRules;
use gputest_metadata::device::Backend;
use gputest_metadata::diagnostic::Diagnostic;
use gputest_metadata::record::{Record, Status};
use serde::Serialize;

use crate::error::Error;
use crate::results::{self, Recorded};

/// The differences between an old results file and a new one.
pub struct Diff<'a> {
    /// The classes that were compared although their names differ.
    pub unlike: Vec<ClassPair>,
    /// The cases that changed, sorted by the kind of change.
    pub changes: Vec<Change<'a>>,
    pub unchanged: usize,
    /// How many of the unchanged cases fail in both files.
    pub still_failing: usize,
}

/// A class of the old file, and the class of the new file that it is compared with.
#[derive(Clone, Debug, PartialEq)]
pub struct ClassPair {
    pub old: String,
    pub new: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    /// It went as expected, and now fails.
    Regressed,
    /// It failed, expectedly or not, and now passes.
    Fixed,
    /// Its status changed in any other way, such as to a skip or to another kind of failure.
    Changed,
    New,
    Vanished,
}

/// One case that changed. It is an object of `--format json`.
#[derive(Debug, Serialize)]
pub struct Change<'a> {
    #[serde(rename = "change")]
    pub kind: ChangeKind,
    pub class: String,
    pub device: &'a str,
    pub suite: &'a str,
    pub name: &'a str,
    pub old: Option<Status>,
    pub new: Option<Status>,
    /// Whether it fails now and did not before.
    #[serde(skip)]
    pub is_new_failure: bool,
    /// The record that the fields are taken from: the new one, or else the old.
    #[serde(skip)]
    pub record: &'a Record,
    pub message: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diagnostic: Option<&'a Diagnostic>,
}

/// The worst record of each case, by suite and name.
type Cases<'a> = BTreeMap<(&'a str, &'a str), &'a Record>;

/// What one file holds for one class.
struct ClassCases<'a> {
    backend: Backend,
    cases: Cases<'a>,
}

/// The classes of one file, by name.
type Classes<'a> = BTreeMap<String, ClassCases<'a>>;

impl<'a> Diff<'a> {
    pub fn between(old: &'a Recorded, new: &'a Recorded) -> Result<Self, Error> {
        // One set of pools serves both files, so that adding a pool renames nothing.
        let mut old_classes = classes(old, &new.header.merge);
        let mut new_classes = classes(new, &new.header.merge);
        let pairs = pair_classes(&old_classes, &new_classes);
        if pairs.is_empty() {
            return Err(Error::NothingToCompare {
                old: old_classes.into_keys().collect(),
                new: new_classes.into_keys().collect(),
            });
        }
        let mut diff = Self {
            unlike: Vec::new(),
            changes: Vec::new(),
            unchanged: 0,
            still_failing: 0,
        };
        for pair in pairs {
            let old_cases = take_cases(&mut old_classes, &pair.old);
            let new_cases = take_cases(&mut new_classes, &pair.new);
            diff.compare(&pair.new, &old_cases, &new_cases);
            if pair.old != pair.new {
                diff.unlike.push(pair);
            }
        }
        // The classes that are left have no counterpart, so all their cases are vanished or new.
        for (name, class) in old_classes {
            diff.compare(&name, &class.cases, &Cases::new());
        }
        for (name, class) in new_classes {
            diff.compare(&name, &Cases::new(), &class.cases);
        }
        diff.changes.sort_by_key(|change| change.kind);
        Ok(diff)
    }

    fn compare(&mut self, class: &str, old_cases: &Cases<'a>, new_cases: &Cases<'a>) {
        let keys: BTreeSet<_> = old_cases.keys().chain(new_cases.keys()).collect();
        for key in keys {
            let old = old_cases.get(key).copied();
            let new = new_cases.get(key).copied();
            let Some(record) = new.or(old) else { continue };
            let Some(kind) = kind_of_change(old, new) else {
                self.unchanged += 1;
                if fails(record) {
                    self.still_failing += 1;
                }
                continue;
            };
            self.changes.push(Change {
                kind,
                class: class.to_owned(),
                device: &record.device,
                suite: &record.suite,
                name: &record.name,
                old: old.map(|old| old.status),
                new: new.map(|new| new.status),
                is_new_failure: new.is_some_and(fails) && !old.is_some_and(fails),
                record,
                message: &record.message,
                diagnostic: record.diagnostic.as_deref(),
            });
        }
    }
}

impl ChangeKind {
    pub const ALL: [Self; 5] = [
        Self::Regressed,
        Self::Fixed,
        Self::Changed,
        Self::New,
        Self::Vanished,
    ];
}

impl fmt::Display for ChangeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The text has the same word as the JSON.
        self.serialize(f)
    }
}

impl ClassPair {
    fn new(old: &str, new: &str) -> Self {
        Self {
            old: old.to_owned(),
            new: new.to_owned(),
        }
    }
}

fn fails(record: &Record) -> bool {
    // An unexpected pass is the fault of the expectation, so here it is a pass.
    !record.is_as_expected() && record.status != Status::Xpass
}

/// Says how a case changed, if it did.
fn kind_of_change(old: Option<&Record>, new: Option<&Record>) -> Option<ChangeKind> {
    let Some(new) = new else {
        return Some(ChangeKind::Vanished);
    };
    let Some(old) = old else {
        return Some(ChangeKind::New);
    };
    let passes_now = matches!(new.status, Status::Pass | Status::Xpass);
    let failed_before = fails(old) || old.status == Status::Xfail;
    if fails(new) && !fails(old) {
        Some(ChangeKind::Regressed)
    } else if passes_now && failed_before {
        Some(ChangeKind::Fixed)
    } else if old.status != new.status || fails(old) != fails(new) {
        // A flaky case keeps its status when an expectation comes to cover it.
        Some(ChangeKind::Changed)
    } else {
        None
    }
}

fn classes<'a>(file: &'a Recorded, rules: &MergeRules) -> Classes<'a> {
    let mut classes = Classes::new();
    for part in &file.devices {
        let class = classes
            .entry(rules.class_of(&part.device))
            .or_insert_with(|| ClassCases {
                backend: part.device.backend,
                cases: Cases::new(),
            });
        for record in &part.records {
            let kept = class
                .cases
                .entry((&record.suite, &record.name))
                .or_insert(record);
            if results::is_worse(record, kept) {
                *kept = record;
            }
        }
    }
    classes
}

fn take_cases<'a>(classes: &mut Classes<'a>, name: &str) -> Cases<'a> {
    match classes.remove(name) {
        Some(class) => class.cases,
        None => Cases::new(),
    }
}

/// A class is compared with itself. Failing that, it is compared with the only other of its backend,
/// since a new driver may rename a model. If each file has one class of adapter, those two are always
/// compared.
fn pair_classes(old: &Classes<'_>, new: &Classes<'_>) -> Vec<ClassPair> {
    let mut pairs = Vec::new();
    for name in old.keys() {
        if new.contains_key(name) {
            pairs.push(ClassPair::new(name, name));
        }
    }
    for backend in Backend::ALL.into_iter().chain([Backend::Host]) {
        if let [old_name] = only_in(old, new, backend)[..]
            && let [new_name] = only_in(new, old, backend)[..]
        {
            pairs.push(ClassPair::new(old_name, new_name));
        }
    }
    if let [old_name] = adapter_classes(old)[..]
        && let [new_name] = adapter_classes(new)[..]
        && old[old_name].backend != new[new_name].backend
    {
        pairs.push(ClassPair::new(old_name, new_name));
    }
    pairs
}

/// The names of the classes that are not a host's.
fn adapter_classes<'a>(classes: &'a Classes<'_>) -> Vec<&'a str> {
    classes
        .iter()
        .filter(|(_, class)| class.backend != Backend::Host)
        .map(|(name, _)| name.as_str())
        .collect()
}

/// The names of the classes of `backend` that `own` has and `other` lacks.
fn only_in<'a>(own: &'a Classes<'_>, other: &Classes<'_>, backend: Backend) -> Vec<&'a str> {
    own.iter()
        .filter(|(name, class)| class.backend == backend && !other.contains_key(*name))
        .map(|(name, _)| name.as_str())
        .collect()
}

#[cfg(test)]
mod tests {
    use gputest_metadata::device::Device;
    use gputest_metadata::record::Status::{Crash, Fail, Flaky, Pass, Skip, Xfail, Xpass};

    use super::*;
    use crate::results::samples::Sample;

    #[test]
    fn each_change_of_status_has_its_kind() {
        for (old, new, kind) in [
            (Pass, Pass, None),
            (Fail, Fail, None),
            (Pass, Flaky, Some(ChangeKind::Regressed)),
            (Skip, Fail, Some(ChangeKind::Regressed)),
            (Xfail, Crash, Some(ChangeKind::Regressed)),
            (Crash, Pass, Some(ChangeKind::Fixed)),
            (Xfail, Xpass, Some(ChangeKind::Fixed)),
            (Fail, Skip, Some(ChangeKind::Changed)),
            (Fail, Xfail, Some(ChangeKind::Changed)),
            (Fail, Crash, Some(ChangeKind::Changed)),
        ] {
            let files = [old, new].map(|status| Sample::on("x", &[("a", status)]).recorded());
            let diff = Diff::between(&files[0], &files[1]).unwrap();
            assert_eq!(
                diff.changes.first().map(|change| change.kind),
                kind,
                "{old} to {new}"
            );
        }
    }

    #[test]
    fn the_host_pairs_only_with_a_host() {
        let file = |backend, status| {
            let mut sample = Sample::on("x", &[("a", status)]);
            sample.header.devices[0].backend = backend;
            sample.add_host(&[("h", Pass)]);
            sample
        };
        let old = file(Backend::Vulkan, Pass).recorded();
        let new = file(Backend::Gl, Fail).recorded();
        let diff = Diff::between(&old, &new).unwrap();
        assert_eq!(diff.changes[0].kind, ChangeKind::Regressed);
        assert_eq!((diff.changes.len(), diff.unchanged), (1, 1));

        let mut only_host = file(Backend::Vulkan, Pass);
        only_host.leave_out(|device| !device.is_host());
        let only_gpu = Sample::on("x", &[("a", Pass)]).recorded();
        assert!(Diff::between(&only_gpu, &only_host.recorded()).is_err());
    }

    #[test]
    fn classes_pair_by_name_and_then_by_backend_but_never_by_label() {
        let file = |models: [&str; 2], failing: usize| {
            let mut sample = Sample::on(models[0], &[("a", Pass)]);
            let first = sample.header.devices[0].clone();
            sample.header.devices.push(Device {
                label: "vulkan1".into(),
                name: models[1].into(),
                ..first
            });
            sample.records.push(Record {
                device: "vulkan1".into(),
                ..sample.records[0].clone()
            });
            sample.records[failing].status = Fail;
            sample.recorded()
        };
        let old = file(["x", "y 1.0"], 0);
        let new = file(["y 2.0", "x"], 1);
        let diff = Diff::between(&old, &new).unwrap();
        assert!(diff.changes.is_empty());
        assert_eq!(diff.still_failing, 1);
        assert_eq!(
            diff.unlike,
            [ClassPair::new("vulkan acme y 1.0", "vulkan acme y 2.0")]
        );
        assert!(Diff::between(&old, &file(["p", "q"], 0)).is_err());
    }
}
