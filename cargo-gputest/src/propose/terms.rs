//! A few terms that match some cases and no others.
//!
//! Each family is split by the key that best parts its wanted cases from the rest, as in a
//! decision tree, and branches that come out alike are joined.

use std::collections::{BTreeMap, BTreeSet};

use gputest_metadata::filter::{self, Term, TermIndex};
use gputest_metadata::name::{self, Name};

use crate::catalog::{Case, CaseId, Catalog};

/// The most values between one pair of braces, which keeps a term readable and within its limit.
const MOST_ALTERNATIVES: usize = 12;

/// A case that the terms must match, or must not.
struct Example<'a> {
    case: Case<'a>,
    /// Each key with its value, defaults included.
    values: Vec<(&'a str, &'a str)>,
    wanted: bool,
}

/// The pattern that one term has for each key that it names.
type Conditions<'a> = BTreeMap<&'a str, String>;

/// Examples, grouped by their value for one key. `None` holds those that lack the key.
type Groups<'e, 'a> = BTreeMap<Option<&'a str>, Vec<&'e Example<'a>>>;

/// Terms for the `wanted` cases. They may also match the cases for which `may_match` holds, and a
/// namesake in another suite, which no term can tell apart.
pub fn covering(
    catalog: &Catalog,
    wanted: &BTreeSet<CaseId>,
    may_match: impl Fn(CaseId) -> bool,
) -> Vec<String> {
    let wanted_names: BTreeSet<_> = wanted.iter().map(|&id| catalog.case(id).name).collect();
    let mut families: BTreeMap<&str, Vec<Example<'_>>> = wanted_names
        .iter()
        .map(|name| (Name::split(name).family, Vec::new()))
        .collect();
    for id in catalog.ids() {
        let case = catalog.case(id);
        let Some(examples) = families.get_mut(&*case.signature.family) else {
            continue;
        };
        let wanted = wanted_names.contains(case.name);
        // Leaving out the cases that may go either way lets the terms be simpler.
        if wanted || !may_match(id) {
            examples.push(Example {
                case,
                values: case.signature.values_of(case.name).collect(),
                wanted,
            });
        }
    }
    families
        .iter()
        .flat_map(|(family, examples)| terms_of_family(family, examples))
        .collect()
}

fn terms_of_family(family: &str, examples: &[Example<'_>]) -> Vec<String> {
    let proposed: Vec<Term> = split(&Vec::from_iter(examples))
        .iter()
        .filter_map(|conditions| spell(family, conditions, examples).parse().ok())
        .collect();

    // The filter has the last word: it takes two spellings of a number as one, for instance.
    let index = TermIndex::new(proposed.iter().enumerate());
    let terms_matching = |case: Case<'_>| {
        let mut numbers = index.candidates(case.name, case.signature);
        numbers.retain(|&number| proposed[number].fit(case.name, case.signature).is_some());
        numbers
    };
    let too_wide: BTreeSet<usize> = examples
        .iter()
        .filter(|example| !example.wanted)
        .flat_map(|example| terms_matching(example.case))
        .collect();

    let mut terms = Vec::new();
    for (number, term) in proposed.iter().enumerate() {
        if !too_wide.contains(&number) {
            terms.push(term.text().to_owned());
        }
    }
    for example in examples.iter().filter(|example| example.wanted) {
        let case = example.case;
        let is_covered = terms_matching(case)
            .iter()
            .any(|number| !too_wide.contains(number));
        if !is_covered {
            terms.push(filter::exact_term(case.name, case.signature));
        }
    }
    terms.sort();
    terms.dedup();
    terms
}

/// Finds conditions that hold for wanted examples alone. Any that they miss are left to their names.
fn split<'a>(examples: &[&Example<'a>]) -> Vec<Conditions<'a>> {
    let wanted = count_wanted(examples);
    if wanted == examples.len() {
        return vec![Conditions::new()];
    }
    if wanted == 0 {
        return Vec::new();
    }
    let Some((key, groups)) = best_split(examples) else {
        return Vec::new();
    };

    // The values whose branches need the same conditions on the other keys can share a term.
    let mut values_by_rest: BTreeMap<Conditions<'a>, Vec<&str>> = BTreeMap::new();
    for (value, group) in &groups {
        // No pattern says that a key is absent.
        let Some(value) = value else { continue };
        for rest in split(group) {
            values_by_rest.entry(rest).or_default().push(value);
        }
    }
    let mut joined = Vec::new();
    for (rest, values) in values_by_rest {
        // If every value will do, the key need not be named.
        if values.len() == groups.len() {
            joined.push(rest);
            continue;
        }
        for pattern in patterns_for(&values) {
            let mut conditions = rest.clone();
            conditions.insert(key, pattern);
            joined.push(conditions);
        }
    }
    joined
}

/// Finds the key that best parts the wanted examples from the rest. Of two that do equally well,
/// the one with fewer values is better.
fn best_split<'e, 'a>(examples: &[&'e Example<'a>]) -> Option<(&'a str, Groups<'e, 'a>)> {
    let keys: BTreeSet<&str> = examples
        .iter()
        .flat_map(|example| &example.values)
        .map(|(key, _)| *key)
        .collect();
    keys.into_iter()
        .map(|key| (key, group_by_value(examples, key)))
        .filter(|(_, groups)| groups.len() > 1)
        .min_by(|(_, a), (_, b)| {
            let by_impurity = impurity(a).total_cmp(&impurity(b));
            by_impurity.then_with(|| a.len().cmp(&b.len()))
        })
}

fn group_by_value<'e, 'a>(examples: &[&'e Example<'a>], key: &str) -> Groups<'e, 'a> {
    let mut groups = Groups::new();
    for &example in examples {
        let value = example
            .values
            .iter()
            .find(|(own_key, _)| *own_key == key)
            .map(|(_, value)| *value);
        groups.entry(value).or_default().push(example);
    }
    groups
}

/// Gini's impurity, which is 0 when no group mixes wanted examples with others.
fn impurity(groups: &Groups<'_, '_>) -> f64 {
    let mut sum = 0.0;
    for group in groups.values() {
        let wanted = count_wanted(group);
        let unwanted = group.len() - wanted;
        sum += (wanted * unwanted) as f64 / group.len() as f64;
    }
    sum
}

fn count_wanted(examples: &[&Example<'_>]) -> usize {
    examples.iter().filter(|example| example.wanted).count()
}

/// Patterns that together match `values`, such as `{f16,f32}`.
fn patterns_for(values: &[&str]) -> Vec<String> {
    let mut patterns = Vec::new();
    let mut words = Vec::new();
    for &value in values {
        // Between braces, the commas of a list would part alternatives.
        if value.contains(',') {
            patterns.push(value.to_owned());
        } else {
            words.push(value);
        }
    }
    for alternatives in words.chunks(MOST_ALTERNATIVES) {
        patterns.push(match alternatives {
            [only] => (*only).to_owned(),
            several => format!("{{{}}}", several.join(",")),
        });
    }
    patterns
}

/// Writes conditions as a term, with the keys in the order of their declaration.
fn spell(family: &str, conditions: &Conditions<'_>, examples: &[Example<'_>]) -> String {
    let keys = &examples[0].case.signature.keys;
    let mut pairs: Vec<_> = conditions
        .iter()
        .map(|(key, pattern)| (*key, pattern.as_str()))
        .collect();
    pairs.sort_by_key(|(key, _)| keys.iter().position(|declared| declared.name == *key));
    let mut term = name::join(family, pairs);

    let omitted: Vec<_> = keys
        .iter()
        .filter(|key| !conditions.contains_key(&*key.name))
        .collect();
    let omits_only_optional_keys =
        !omitted.is_empty() && omitted.iter().all(|key| key.default.is_some());
    // A term with every required key would hold the others to their defaults.
    if !conditions.is_empty() && omits_only_optional_keys {
        let closing_parenthesis = term.len() - 1;
        term.insert_str(closing_parenthesis, ",*");
    }
    term
}

#[cfg(test)]
mod tests {
    use gputest_metadata::catalog::SuiteCatalog;
    use proptest::prelude::*;

    use super::*;
    use crate::results::samples::property_tests;

    fn catalog() -> Catalog {
        let mut names = vec![
            "g".to_owned(),
            "g(v=1)".into(),
            "f(x=1)".into(),
            "f(x=1.0e3)".into(),
        ];
        for t in ["f16", "f32", "q4"] {
            for n in [1, 64, 65] {
                for rest in ["ne=[1,2]", "ne=[3,4]", "ne=[1,2],v=1"] {
                    names.push(format!("f(t={t},n={n},{rest})"));
                }
            }
        }
        let mut catalog = Catalog::of_names([]);
        let names = names.iter().map(String::as_str);
        catalog.suites[0].catalog = SuiteCatalog::from_names(names, ["f(v=0)", "g(v=0)"]);
        catalog
    }

    /// The terms for the wanted names, which may also match the names that contain `free`.
    fn terms(wanted: impl Fn(&str) -> bool, free: &str) -> String {
        let catalog = catalog();
        let ids = catalog
            .ids()
            .filter(|&id| wanted(catalog.case(id).name))
            .collect();
        covering(&catalog, &ids, |id| catalog.case(id).name.contains(free)).join(" ")
    }

    #[test]
    fn a_rule_behind_the_cases_is_one_term() {
        assert_eq!(terms(|name| name.starts_with('g'), "none"), "g");
        assert_eq!(terms(|name| name == "g", "none"), "g(v=0)");
        assert_eq!(terms(|name| name.contains("f16"), "none"), "f(t=f16)");
        assert_eq!(
            terms(|name| name.contains("t=f") && name.contains("65"), "none"),
            "f(t={f16,f32},n=65)"
        );
        assert_eq!(
            terms(|name| name.contains("t=f") && name.contains("65"), "q4"),
            "f(n=65)"
        );
    }

    proptest! {
        #![proptest_config(property_tests(200))]

        #[test]
        fn the_terms_match_the_wanted_cases_and_no_others(mask: u32) {
            let catalog = catalog();
            let wanted: BTreeSet<_> = catalog.ids().filter(|id| mask >> id.case & 1 == 1).collect();
            let terms = covering(&catalog, &wanted, |_| false);
            let mut matched = BTreeSet::new();
            for term in &terms {
                for hit in filter::hits(&term.parse().unwrap(), &catalog.suites[0].catalog) {
                    matched.insert(CaseId { suite: 0, case: hit.case });
                }
            }
            prop_assert_eq!(&matched, &wanted);
            prop_assert!(terms.len() <= wanted.len());
        }
    }
}
