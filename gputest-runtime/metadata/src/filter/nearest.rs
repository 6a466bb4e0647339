//! What to tell someone whose term matched nothing.

use std::collections::BTreeSet;

use super::{Pattern, Term};
use crate::catalog::{Signature, SuiteCatalog};
use crate::value;

/// How many of the nearest names are suggested.
const MOST_SUGGESTIONS: usize = 3;

/// How many families, keys or values a line lists.
const MOST_LISTED: usize = 12;

/// Below this Jaro-Winkler similarity a suggestion is noise.
const LEAST_SIMILARITY: f64 = 0.7;

/// A key that a case lacks counts as much as a value that could not be more different.
const MISSING_KEY_DISTANCE: f64 = 2.0;

/// A case of a family that the term matches.
struct NearCase<'a> {
    name: &'a str,
    signature: &'a Signature,
}

/// Lines that say why `term` matches no case, and which names are nearest.
pub fn why_dead(term: &Term, catalogs: &[&SuiteCatalog]) -> Vec<String> {
    let cases = cases_of_its_families(term, catalogs);
    if cases.is_empty() {
        return vec![suggest_families(term, catalogs)];
    }

    let params = term.params.as_deref().unwrap_or_default();
    let mut lines: Vec<_> = params
        .iter()
        .filter_map(|(key, pattern)| why_no_value(key, pattern, &cases))
        .collect();
    let scored = cases.iter().map(|case| (distance(params, case), case.name));
    for name in lowest_scored(scored.collect()) {
        lines.push(format!("nearest: {name}"));
    }
    lines
}

/// The few candidates most like `typed`, the best first.
pub fn closest<'a>(typed: &str, candidates: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let typed = typed.to_lowercase();
    let mut scored = Vec::new();
    for candidate in candidates {
        let similarity = strsim::jaro_winkler(&typed, &candidate.to_lowercase());
        if similarity >= LEAST_SIMILARITY {
            scored.push((-similarity, candidate));
        }
    }
    lowest_scored(scored)
}

/// The few names that have the lowest scores, in order of score and then of name.
fn lowest_scored(mut scored: Vec<(f64, &str)>) -> Vec<&str> {
    scored.sort_by(|(a_score, a_name), (b_score, b_name)| {
        a_score.total_cmp(b_score).then(a_name.cmp(b_name))
    });
    let mut names: Vec<_> = scored.into_iter().map(|(_, name)| name).collect();
    // Several suites may have the same name.
    names.dedup();
    names.truncate(MOST_SUGGESTIONS);
    names
}

fn cases_of_its_families<'a>(term: &Term, catalogs: &[&'a SuiteCatalog]) -> Vec<NearCase<'a>> {
    let mut cases = Vec::new();
    for catalog in catalogs {
        for family in catalog.families() {
            if !term.matches_family(family) {
                continue;
            }
            for case in &catalog.cases[catalog.family_range(family)] {
                cases.push(NearCase {
                    name: &case.name,
                    signature: catalog.signature(case),
                });
            }
        }
    }
    cases
}

fn suggest_families(term: &Term, catalogs: &[&SuiteCatalog]) -> String {
    let families: BTreeSet<_> = catalogs
        .iter()
        .flat_map(|catalog| catalog.families())
        .collect();
    let nearest = closest(term.family.text(), families.iter().copied());
    if nearest.is_empty() {
        format!("the families are {}", short_list(families))
    } else {
        format!("nearest families: {}", nearest.join(", "))
    }
}

/// Why no case has a value for `key` that matches `pattern`, if none has.
fn why_no_value(key: &str, pattern: &Pattern, cases: &[NearCase<'_>]) -> Option<String> {
    let mut keys = BTreeSet::new();
    let mut values = BTreeSet::new();
    for case in cases {
        for (its_key, value) in case.signature.values_of(case.name) {
            keys.insert(its_key);
            if its_key == key {
                values.insert(value);
            }
        }
    }
    if keys.is_empty() {
        return Some(format!(
            "there is no key `{key}`: the family has no parameters"
        ));
    }
    if values.is_empty() {
        return Some(format!(
            "there is no key `{key}`: the keys are {}",
            short_list(keys)
        ));
    }
    if values.iter().any(|value| pattern.matches_value(value)) {
        return None;
    }

    // The sort is stable, so words, which all count as zero, stay in the order of the alphabet.
    let size = |value: &str| value::number(value).unwrap_or(0.0);
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(|a, b| size(a).total_cmp(&size(b)));
    Some(format!(
        "no case has {key}={}: the values are {}",
        pattern.text(),
        short_list(values)
    ))
}

/// How far a case is from a term: one for each value that differs, plus a fraction that grows with
/// the difference.
fn distance(params: &[(String, Pattern)], case: &NearCase<'_>) -> f64 {
    let mut total = 0.0;
    for (key, pattern) in params {
        let mut values = case.signature.values_of(case.name);
        total += match values.find(|(its_key, _)| its_key == key) {
            None => MISSING_KEY_DISTANCE,
            Some((_, value)) if pattern.matches_value(value) => 0.0,
            Some((_, value)) => 1.0 + difference(pattern.text(), value),
        };
    }
    total
}

/// How different two values are, from 0 to 1.
fn difference(typed: &str, declared: &str) -> f64 {
    match (value::number(typed), value::number(declared)) {
        // The added one keeps a small number near to zero.
        (Some(a), Some(b)) => (a - b).abs() / (a.abs() + b.abs() + 1.0),
        _ => 1.0 - strsim::jaro(typed, declared),
    }
}

fn short_list<'a>(items: impl IntoIterator<Item = &'a str>) -> String {
    let items: Vec<_> = items.into_iter().collect();
    if items.len() <= MOST_LISTED {
        return items.join(", ");
    }
    let (shown, rest) = items.split_at(MOST_LISTED);
    format!("{} and {} more", shown.join(", "), rest.len())
}
