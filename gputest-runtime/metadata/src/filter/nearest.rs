//! What to tell someone whose term matched nothing.

use std::collections::BTreeSet;

use super::{Pattern, Term};
use crate::catalog::{Case, SuiteCatalog};
use crate::value;

const MOST_SUGGESTIONS: usize = 3;
const MOST_LISTED: usize = 12;
/// Below this Jaro-Winkler similarity a suggestion is noise.
const LEAST_SIMILARITY: f64 = 0.7;

/// Lines that say why `term` matches no case, and which names are nearest.
pub fn why_dead(term: &Term, catalogs: &[&SuiteCatalog]) -> Vec<String> {
    let cases: Vec<(&SuiteCatalog, &Case)> = catalogs
        .iter()
        .flat_map(|&catalog| {
            let families = catalog
                .families()
                .into_iter()
                .filter(|family| term.matches_family(family));
            let cases = families.flat_map(|family| &catalog.cases[catalog.family_range(family)]);
            cases.map(move |case| (catalog, case))
        })
        .collect();
    if cases.is_empty() {
        let families: BTreeSet<_> = catalogs
            .iter()
            .flat_map(|catalog| catalog.families())
            .collect();
        let near = closest(term.family.text(), families.iter().copied());
        return vec![match near.is_empty() {
            true => format!("the families are {}", some_of(families)),
            false => format!("nearest families: {}", near.join(", ")),
        }];
    }

    let params = term.params.as_deref().unwrap_or_default();
    let mut lines: Vec<_> = params
        .iter()
        .filter_map(|(key, pattern)| why_no_value(key, pattern, &cases))
        .collect();
    let mut ranked: Vec<_> = cases
        .iter()
        .map(|(catalog, case)| (distance(params, catalog, case), &case.name))
        .collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(b.1)));
    ranked.dedup_by_key(|(_, name)| *name);
    lines.extend(
        ranked
            .iter()
            .take(MOST_SUGGESTIONS)
            .map(|(_, name)| format!("nearest: {name}")),
    );
    lines
}

/// The few candidates most like `typed`, the best first.
pub fn closest<'a>(typed: &str, candidates: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let typed = typed.to_lowercase();
    let mut scored: Vec<_> = candidates
        .map(|candidate| {
            (
                strsim::jaro_winkler(&typed, &candidate.to_lowercase()),
                candidate,
            )
        })
        .filter(|(score, _)| *score >= LEAST_SIMILARITY)
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    scored
        .into_iter()
        .take(MOST_SUGGESTIONS)
        .map(|(_, candidate)| candidate)
        .collect()
}

/// Why no case has a value for `key` that matches `pattern`, if none has.
fn why_no_value(key: &str, pattern: &Pattern, cases: &[(&SuiteCatalog, &Case)]) -> Option<String> {
    let pairs = || {
        cases
            .iter()
            .flat_map(|(catalog, case)| catalog.signature(case).values_of(&case.name))
    };
    let values: BTreeSet<_> = pairs()
        .filter(|(found, _)| *found == key)
        .map(|(_, value)| value)
        .collect();
    if values.is_empty() {
        let keys: BTreeSet<_> = pairs().map(|(key, _)| key).collect();
        return Some(match keys.is_empty() {
            true => format!("there is no key `{key}`: the family has no parameters"),
            false => format!("there is no key `{key}`: the keys are {}", some_of(keys)),
        });
    }
    if values.iter().any(|value| pattern.matches_value(value)) {
        return None;
    }
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(|a, b| {
        value::number(a)
            .unwrap_or(0.0)
            .total_cmp(&value::number(b).unwrap_or(0.0))
    });
    Some(format!(
        "no case has {key}={}: the values are {}",
        pattern.text(),
        some_of(values)
    ))
}

/// One for each value that differs, plus a fraction that grows with the difference.
fn distance(params: &[(String, Pattern)], catalog: &SuiteCatalog, case: &Case) -> f64 {
    let of_param = |(key, pattern): &(String, Pattern)| {
        let mut values = catalog.signature(case).values_of(&case.name);
        let Some((_, found)) = values.find(|(found, _)| found == key) else {
            return 2.0;
        };
        if pattern.matches_value(found) {
            return 0.0;
        }
        1.0 + match (value::number(pattern.text()), value::number(found)) {
            (Some(a), Some(b)) => (a - b).abs() / (a.abs() + b.abs() + 1.0),
            _ => 1.0 - strsim::jaro(pattern.text(), found),
        }
    };
    params.iter().map(of_param).sum()
}

fn some_of<'a>(items: impl IntoIterator<Item = &'a str>) -> String {
    let items: Vec<_> = items.into_iter().collect();
    match items.split_at_checked(MOST_LISTED) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => items.join(", "),
    }
}
