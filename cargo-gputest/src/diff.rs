//! What changed between two results files.

use std::collections::{BTreeMap, BTreeSet};

use gputest_metadata::device::Backend;
use gputest_metadata::record::{Record, Status};
use serde::Serialize;

use crate::error::Error;
use crate::results::{self, Header, Recorded};

pub struct Diff<'a> {
    /// The classes that were compared although they differ: the old, then the new.
    pub unlike: Vec<[String; 2]>,
    /// Sorted by kind.
    pub changes: Vec<Change<'a>>,
    pub unchanged: usize,
    /// Those of the unchanged that fail in both.
    pub still_failing: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// It went as expected, and now fails.
    Regressed,
    /// It failed, expectedly or not, and now passes.
    Fixed,
    /// Any other change of status, such as a new skip or another kind of failure.
    Changed,
    New,
    Vanished,
}

#[derive(Debug, Serialize)]
pub struct Change<'a> {
    #[serde(rename = "change")]
    pub kind: Kind,
    pub class: String,
    pub device: &'a str,
    pub suite: &'a str,
    pub name: &'a str,
    pub old: Option<Status>,
    pub new: Option<Status>,
    /// Whether it fails now and did not before.
    #[serde(skip)]
    pub is_new_failure: bool,
    /// Of the new record, or else of the old.
    pub message: &'a str,
}

/// One class of one file, with the worst record of each case.
struct Side<'a> {
    backend: Backend,
    cases: BTreeMap<(&'a str, &'a str), &'a Record>,
}

impl<'a> Diff<'a> {
    pub fn between(old: &'a Recorded, new: &'a Recorded) -> Result<Self, Error> {
        // One set of pools for both, so that adding a pool renames nothing.
        let [mut olds, mut news] = [old, new].map(|file| sides(file, &new.header));
        let pairs = pair_classes(&olds, &news);
        if pairs.is_empty() {
            let [old, new] = [olds, news].map(|sides| sides.into_keys().collect());
            return Err(Error::NothingToCompare { old, new });
        }
        let unlike = pairs
            .iter()
            .filter(|[old, new]| old != new)
            .cloned()
            .collect();
        let mut diff = Self {
            unlike,
            changes: Vec::new(),
            unchanged: 0,
            still_failing: 0,
        };
        for [old, new] in &pairs {
            diff.compare(new, olds.remove(old), news.remove(new));
        }
        olds.into_iter()
            .for_each(|(class, side)| diff.compare(&class, Some(side), None));
        news.into_iter()
            .for_each(|(class, side)| diff.compare(&class, None, Some(side)));
        diff.changes.sort_by_key(|change| change.kind);
        Ok(diff)
    }

    fn compare(&mut self, class: &str, old: Option<Side<'a>>, new: Option<Side<'a>>) {
        let [old, new] = [old, new].map(|side| side.map(|side| side.cases).unwrap_or_default());
        for key in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            let (old, new) = (old.get(key).copied(), new.get(key).copied());
            let Some(shown) = new.or(old) else { continue };
            let Some(kind) = kind_of(old, new) else {
                self.unchanged += 1;
                self.still_failing += usize::from(fails(shown));
                continue;
            };
            self.changes.push(Change {
                kind,
                class: class.to_owned(),
                device: &shown.device,
                suite: &shown.suite,
                name: &shown.name,
                old: old.map(|record| record.status),
                new: new.map(|record| record.status),
                is_new_failure: new.is_some_and(fails) && !old.is_some_and(fails),
                message: &shown.message,
            });
        }
    }
}

/// A pass against an expectation is the expectation's fault, and here it is a pass.
fn fails(record: &Record) -> bool {
    !record.is_as_expected() && record.status != Status::Xpass
}

fn kind_of(old: Option<&Record>, new: Option<&Record>) -> Option<Kind> {
    let Some((old, new)) = old.zip(new) else {
        return Some(if new.is_some() {
            Kind::New
        } else {
            Kind::Vanished
        });
    };
    let passes = matches!(new.status, Status::Pass | Status::Xpass);
    match () {
        () if fails(new) && !fails(old) => Some(Kind::Regressed),
        () if passes && (fails(old) || old.status == Status::Xfail) => Some(Kind::Fixed),
        () => (old.status != new.status || fails(old) != fails(new)).then_some(Kind::Changed),
    }
}

fn sides<'a>(file: &'a Recorded, pools: &Header) -> BTreeMap<String, Side<'a>> {
    let mut sides = BTreeMap::new();
    for part in &file.devices {
        let empty = Side {
            backend: part.device.backend,
            cases: BTreeMap::new(),
        };
        let side = sides
            .entry(pools.merge.class_of(&part.device))
            .or_insert(empty);
        for record in &part.records {
            let kept = side
                .cases
                .entry((&*record.suite, &*record.name))
                .or_insert(record);
            *kept = results::worst(kept, record);
        }
    }
    sides
}

/// A class is compared with itself. Failing that, with the only other of its backend, since a new
/// driver may rename a model. Two files of one class each are always compared.
fn pair_classes(
    old: &BTreeMap<String, Side<'_>>,
    new: &BTreeMap<String, Side<'_>>,
) -> Vec<[String; 2]> {
    if old.len() == 1 && new.len() == 1 {
        return std::iter::zip(old.keys(), new.keys())
            .map(|(a, b)| [a.clone(), b.clone()])
            .collect();
    }
    let same = old.keys().filter(|class| new.contains_key(*class));
    let mut pairs: Vec<_> = same.map(|class| [class.clone(), class.clone()]).collect();
    for backend in Backend::ALL {
        let [left, right] = [(old, new), (new, old)].map(|(own, other)| {
            let unpaired = own.iter().filter(|(class, _)| !other.contains_key(*class));
            unpaired
                .filter(|(_, side)| side.backend == backend)
                .collect::<Vec<_>>()
        });
        if let ([(old, _)], [(new, _)]) = (&left[..], &right[..]) {
            pairs.push([(*old).clone(), (*new).clone()]);
        }
    }
    pairs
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
            (Pass, Flaky, Some(Kind::Regressed)),
            (Skip, Fail, Some(Kind::Regressed)),
            (Xfail, Crash, Some(Kind::Regressed)),
            (Crash, Pass, Some(Kind::Fixed)),
            (Xfail, Xpass, Some(Kind::Fixed)),
            (Fail, Skip, Some(Kind::Changed)),
            (Fail, Xfail, Some(Kind::Changed)),
            (Fail, Crash, Some(Kind::Changed)),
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
        let (old, new) = (file(["x", "y 1.0"], 0), file(["y 2.0", "x"], 1));
        let diff = Diff::between(&old, &new).unwrap();
        assert_eq!((diff.changes.len(), diff.still_failing), (0, 1));
        assert_eq!(diff.unlike, [["vulkan acme y 1.0", "vulkan acme y 2.0"]]);
        assert!(Diff::between(&old, &file(["p", "q"], 0)).is_err());
    }
}
