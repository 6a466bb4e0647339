//! Rules for this repository's own cases. `--locked` holds the lockfile to the code.

use std::collections::{BTreeMap, BTreeSet};

/// One case of the lockfile.
struct Case {
    name: &'static str,
    categories: Vec<&'static str>,
}

/// The cases of each suite, by the suite's id.
fn suites() -> BTreeMap<&'static str, Vec<Case>> {
    let mut suites = BTreeMap::new();
    // The file's header comes before the first section.
    for section in include_str!("../../gputest.lock").split("\n[").skip(1) {
        let (id, lines) = section.split_once("]\n").unwrap();
        let mut cases = Vec::new();
        for line in lines.lines() {
            if line.is_empty() || line.starts_with('@') {
                continue;
            }
            let mut words = line.split_whitespace();
            cases.push(Case {
                name: words.next().unwrap(),
                categories: words.collect(),
            });
        }
        suites.insert(id, cases);
    }
    suites
}

fn names_in(cases: &[Case], category: &str) -> Vec<&'static str> {
    cases
        .iter()
        .filter(|case| case.categories.contains(&category))
        .map(|case| case.name)
        .collect()
}

fn families_in(cases: &[Case], category: &str) -> BTreeSet<&'static str> {
    names_in(cases, category)
        .into_iter()
        .map(|name| name.split('(').next().unwrap())
        .collect()
}

#[test]
fn every_family_that_is_not_opt_in_has_a_smoke_case() {
    for (id, cases) in suites() {
        let without_smoke = &families_in(&cases, "regression") - &families_in(&cases, "smoke");
        assert_eq!(without_smoke, BTreeSet::new(), "in {id}");
    }
}

#[test]
fn each_tier_of_the_library_is_larger_than_the_one_before() {
    let cases = &suites()["gputest-kernels::kernels"];
    let smoke = names_in(cases, "smoke").len();
    let extended = names_in(cases, "extended").len();
    let regression = names_in(cases, "regression").len();
    assert!(
        0 < smoke && smoke < extended && extended < regression,
        "{smoke}, {extended}, {regression}"
    );
}
