//! How a lockfile differs from the code.

use std::collections::BTreeSet;

use super::{DEFAULT_PREFIX, LockedSuite, Lockfile};

/// The changes that would bring a lockfile up to date, by suite.
#[derive(Debug, Default, PartialEq)]
pub struct Drift {
    suites: Vec<(String, Vec<String>)>,
}

impl Drift {
    /// Compares the suites for which `in_scope` holds.
    pub fn between(locked: &Lockfile, current: &Lockfile, in_scope: impl Fn(&str) -> bool) -> Self {
        let none = LockedSuite::default();
        let ids: BTreeSet<_> = locked.suites.keys().chain(current.suites.keys()).collect();
        let suites = ids.into_iter().filter(|id| in_scope(id)).map(|id| {
            let [old, new] = [locked, current].map(|file| file.suites.get(id).unwrap_or(&none));
            (
                id.clone(),
                if old == new {
                    Vec::new()
                } else {
                    changes(old, new)
                },
            )
        });
        Self {
            suites: suites.filter(|(_, changes)| !changes.is_empty()).collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.suites.is_empty()
    }

    /// `+` for added, `-` for removed, `~` for moved between categories.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        self.suites
            .iter()
            .flat_map(|(id, changes)| std::iter::once(format!("[{id}]")).chain(changes.clone()))
    }

    pub fn summary(&self) -> String {
        let changes = || self.suites.iter().flat_map(|(_, changes)| changes);
        let [added, removed, moved] =
            ['+', '-', '~'].map(|sign| changes().filter(|c| c.starts_with(sign)).count());
        format!("{added} added, {removed} removed, {moved} moved between categories")
    }
}

fn changes(old: &LockedSuite, new: &LockedSuite) -> Vec<String> {
    let removed = old
        .defaults
        .difference(&new.defaults)
        .map(|line| format!("- {DEFAULT_PREFIX} {line}"));
    let added = new
        .defaults
        .difference(&old.defaults)
        .map(|line| format!("+ {DEFAULT_PREFIX} {line}"));
    let names: BTreeSet<_> = old.cases.keys().chain(new.cases.keys()).collect();
    let cases =
        names
            .into_iter()
            .filter_map(|name| match (old.cases.get(name), new.cases.get(name)) {
                (None, _) => Some(format!("+ {name}")),
                (_, None) => Some(format!("- {name}")),
                (Some(before), Some(after)) => {
                    (before != after).then(|| format!("~ {name}: [{before}] -> [{after}]"))
                }
            });
    removed.chain(added).chain(cases).collect()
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
