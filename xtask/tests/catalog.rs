//! Rules for this repository's own cases. `--locked` holds the lockfile to the code.

use std::collections::{BTreeMap, BTreeSet};

/// For each suite, each case's name and categories.
fn suites() -> BTreeMap<&'static str, Vec<(&'static str, Vec<&'static str>)>> {
    let sections = include_str!("../../gputest.lock").split("\n[").skip(1);
    let suite = |section: &'static str| {
        let (id, lines) = section.split_once("]\n").unwrap();
        let lines = lines
            .lines()
            .filter(|line| !line.is_empty() && !line.starts_with('@'));
        let words = lines.map(str::split_whitespace);
        (
            id,
            words
                .map(|mut words| (words.next().unwrap(), words.collect()))
                .collect(),
        )
    };
    sections.map(suite).collect()
}

#[test]
fn every_family_that_is_not_opt_in_has_a_smoke_case() {
    for (id, cases) in suites() {
        let families = |tier| -> BTreeSet<_> {
            let members = cases
                .iter()
                .filter(|(_, categories)| categories.contains(&tier));
            members
                .map(|(name, _)| name.split('(').next().unwrap())
                .collect()
        };
        assert_eq!(
            &families("regression") - &families("smoke"),
            BTreeSet::new(),
            "in {id}"
        );
    }
}

#[test]
fn each_tier_of_the_library_is_larger_than_the_one_before() {
    let cases = &suites()["gputest-kernels::kernels"];
    let sizes = ["smoke", "extended", "regression"].map(|tier| {
        cases
            .iter()
            .filter(|(_, categories)| categories.contains(&tier))
            .count()
    });
    assert!(
        0 < sizes[0] && sizes[0] < sizes[1] && sizes[1] < sizes[2],
        "{sizes:?}"
    );
}
