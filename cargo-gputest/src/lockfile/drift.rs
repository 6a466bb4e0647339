//! How a lockfile differs from the code.

use std::collections::BTreeSet;
use std::fmt;

use super::{DEFAULT_PREFIX, LockedSuite, Lockfile};

/// The changes that would bring a lockfile up to date.
#[derive(Debug, Default, PartialEq)]
pub struct Drift {
    /// The id of each suite that has changed, with its changes.
    suites: Vec<(String, Vec<LineChange>)>,
}

/// A change to the line of one case, or of one default.
#[derive(Debug, PartialEq)]
enum LineChange {
    Added(String),
    Removed(String),
    /// A case is in other categories than it was.
    Moved {
        name: String,
        before: String,
        after: String,
    },
}

impl fmt::Display for LineChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Added(entry) => write!(f, "+ {entry}"),
            Self::Removed(entry) => write!(f, "- {entry}"),
            Self::Moved {
                name,
                before,
                after,
            } => write!(f, "~ {name}: [{before}] -> [{after}]"),
        }
    }
}

impl Drift {
    /// Compares the suites for which `in_scope` holds.
    pub fn between(locked: &Lockfile, current: &Lockfile, in_scope: impl Fn(&str) -> bool) -> Self {
        let empty = LockedSuite::default();
        let ids: BTreeSet<&String> = locked.suites.keys().chain(current.suites.keys()).collect();
        let mut suites = Vec::new();
        for id in ids {
            let old = locked.suites.get(id).unwrap_or(&empty);
            let new = current.suites.get(id).unwrap_or(&empty);
            // Nearly always they are equal, which is much faster to see than what differs.
            if in_scope(id) && old != new {
                suites.push((id.clone(), changes(old, new)));
            }
        }
        Self { suites }
    }

    pub fn is_empty(&self) -> bool {
        self.suites.is_empty()
    }

    /// Gives a line for each suite that has changed, and under it one for each change.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        self.suites.iter().flat_map(|(id, changes)| {
            let heading = format!("[{id}]");
            std::iter::once(heading).chain(changes.iter().map(LineChange::to_string))
        })
    }

    /// Counts the changes of each kind, in one line.
    pub fn summary(&self) -> String {
        let mut added = 0;
        let mut removed = 0;
        let mut moved = 0;
        for change in self.suites.iter().flat_map(|(_, changes)| changes) {
            match change {
                LineChange::Added(_) => added += 1,
                LineChange::Removed(_) => removed += 1,
                LineChange::Moved { .. } => moved += 1,
            }
        }
        format!("{added} added, {removed} removed, {moved} moved between categories")
    }
}

fn changes(old: &LockedSuite, new: &LockedSuite) -> Vec<LineChange> {
    let mut changes = Vec::new();
    for default in old.defaults.difference(&new.defaults) {
        changes.push(LineChange::Removed(format!("{DEFAULT_PREFIX} {default}")));
    }
    for default in new.defaults.difference(&old.defaults) {
        changes.push(LineChange::Added(format!("{DEFAULT_PREFIX} {default}")));
    }

    let names: BTreeSet<&String> = old.cases.keys().chain(new.cases.keys()).collect();
    for name in names {
        match (old.cases.get(name), new.cases.get(name)) {
            (None, _) => changes.push(LineChange::Added(name.clone())),
            (_, None) => changes.push(LineChange::Removed(name.clone())),
            (Some(before), Some(after)) if before == after => {}
            (Some(before), Some(after)) => changes.push(LineChange::Moved {
                name: name.clone(),
                before: before.clone(),
                after: after.clone(),
            }),
        }
    }
    changes
}

#[cfg(test)]
mod tests {
    use super::super::tests::parse;
    use super::*;

    #[test]
    fn drift_is_just_what_changed_in_scope() {
        let old =
            parse("format 1\n[a::t]\n@default f(v=0)\nf(n=1) x\nf(n=2) x\nf(n=3) x\n[b::t]\ng")
                .unwrap();
        let new = parse("format 1\n[a::t]\n@default f(v=1)\nf(n=1) x\nf(n=3) y\nf(n=4) x").unwrap();
        let lines: Vec<_> = Drift::between(&old, &new, |suite| suite == "a::t")
            .lines()
            .collect();
        assert_eq!(
            lines,
            [
                "[a::t]",
                "- @default f(v=0)",
                "+ @default f(v=1)",
                "- f(n=2)",
                "~ f(n=3): [x] -> [y]",
                "+ f(n=4)"
            ]
        );
        assert!(Drift::between(&old, &old, |_| true).is_empty());
        assert_eq!(
            Drift::between(&old, &new, |suite| suite == "b::t").summary(),
            "0 added, 1 removed, 0 moved between categories"
        );
    }
}
