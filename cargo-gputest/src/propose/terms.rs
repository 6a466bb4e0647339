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

struct Example<'a> {
    case: Case<'a>,
    values: Vec<(&'a str, &'a str)>,
    wanted: bool,
}

/// Keys, each with a pattern.
type Conditions<'a> = BTreeMap<&'a str, String>;

/// Terms for `wanted`. They may also match the cases that are free, and a namesake in another
/// suite, which no term can tell apart.
pub fn covering(
    catalog: &Catalog,
    wanted: &BTreeSet<CaseId>,
    is_free: impl Fn(CaseId) -> bool,
) -> Vec<String> {
    let names: BTreeSet<_> = wanted.iter().map(|&id| catalog.case(id).name).collect();
    let mut families: BTreeMap<_, Vec<_>> = names
        .iter()
        .map(|name| (Name::split(name).family, Vec::new()))
        .collect();
    for id in catalog.ids() {
        let case = catalog.case(id);
        let wanted = names.contains(case.name);
        if let Some(family) = families.get_mut(&*case.signature.family)
            && (wanted || !is_free(id))
        {
            let values = case.signature.values_of(case.name).collect();
            family.push(Example {
                case,
                values,
                wanted,
            });
        }
    }
    families
        .iter()
        .flat_map(|(family, examples)| of_family(family, examples))
        .collect()
}

fn of_family(family: &str, examples: &[Example<'_>]) -> Vec<String> {
    let conditions = split(&Vec::from_iter(examples));
    let spelled = conditions
        .iter()
        .map(|conditions| spell(family, conditions, examples));
    let proposed: Vec<Term> = spelled.filter_map(|text| text.parse().ok()).collect();

    // The filter has the last word: it takes two spellings of a number as one, for instance.
    let index = TermIndex::new(proposed.iter().enumerate());
    let matching = |Example { case, .. }: &Example<'_>| {
        let mut numbers = index.candidates(case.name, case.signature);
        numbers.retain(|&number| proposed[number].fit(case.name, case.signature).is_some());
        numbers
    };
    let unwanted = examples.iter().filter(|example| !example.wanted);
    let too_wide: BTreeSet<_> = unwanted.flat_map(matching).collect();

    let sound = proposed
        .iter()
        .enumerate()
        .filter(|(number, _)| !too_wide.contains(number));
    let mut terms: Vec<_> = sound.map(|(_, term)| term.text().to_owned()).collect();
    for example in examples.iter().filter(|example| example.wanted) {
        if matching(example)
            .iter()
            .all(|number| too_wide.contains(number))
        {
            terms.push(filter::exact_term(
                example.case.name,
                example.case.signature,
            ));
        }
    }
    terms.sort();
    terms.dedup();
    terms
}

/// Conditions that hold for wanted examples alone. Any that they miss are left to their names.
fn split<'a>(examples: &[&Example<'a>]) -> Vec<Conditions<'a>> {
    match examples.iter().filter(|example| example.wanted).count() {
        all if all == examples.len() => return vec![Conditions::new()],
        0 => return Vec::new(),
        _ => {}
    }
    let keys: BTreeSet<_> = examples
        .iter()
        .flat_map(|e| &e.values)
        .map(|(key, _)| *key)
        .collect();
    let splits = keys.into_iter().map(|key| (key, by_value(examples, key)));
    let best = splits
        .filter(|(_, groups)| groups.len() > 1)
        .min_by(|(_, a), (_, b)| {
            impurity(a)
                .total_cmp(&impurity(b))
                .then(a.len().cmp(&b.len()))
        });
    let Some((key, groups)) = best else {
        return Vec::new();
    };

    let mut alike: BTreeMap<Conditions<'a>, Vec<&str>> = BTreeMap::new();
    for (value, group) in &groups {
        let Some(value) = value else { continue };
        split(group)
            .into_iter()
            .for_each(|rest| alike.entry(rest).or_default().push(value));
    }
    let mut joined = Vec::new();
    for (rest, values) in alike {
        if values.len() == groups.len() {
            joined.push(rest);
            continue;
        }
        // The commas of a list would part alternatives.
        let (lists, words): (Vec<_>, Vec<_>) = values.into_iter().partition(|v| v.contains(','));
        for values in lists.chunks(1).chain(words.chunks(MOST_ALTERNATIVES)) {
            let pattern = match values {
                [only] => (*only).to_owned(),
                several => format!("{{{}}}", several.join(",")),
            };
            joined.push(rest.clone().into_iter().chain([(key, pattern)]).collect());
        }
    }
    joined
}

type Groups<'e, 'a> = BTreeMap<Option<&'a str>, Vec<&'e Example<'a>>>;

fn by_value<'e, 'a>(examples: &[&'e Example<'a>], key: &str) -> Groups<'e, 'a> {
    let mut groups = Groups::new();
    for &example in examples {
        let value = example.values.iter().find(|(found, _)| *found == key);
        groups
            .entry(value.map(|(_, value)| *value))
            .or_default()
            .push(example);
    }
    groups
}

/// Gini's: 0 when no group mixes wanted examples with others.
fn impurity(groups: &Groups<'_, '_>) -> f64 {
    let of_group = |group: &Vec<&Example<'_>>| {
        let wanted = group.iter().filter(|example| example.wanted).count();
        (wanted * (group.len() - wanted)) as f64 / group.len() as f64
    };
    groups.values().map(of_group).sum()
}

fn spell(family: &str, conditions: &Conditions<'_>, examples: &[Example<'_>]) -> String {
    let keys = &examples[0].case.signature.keys;
    let mut pairs: Vec<_> = conditions
        .iter()
        .map(|(key, value)| (*key, &**value))
        .collect();
    pairs.sort_by_key(|(key, _)| keys.iter().position(|declared| declared.name == *key));
    let mut term = name::join(family, pairs);
    // A term with every required key would hold the others to their defaults.
    let omitted: Vec<_> = keys
        .iter()
        .filter(|key| !conditions.contains_key(&*key.name))
        .collect();
    if !conditions.is_empty() && !omitted.is_empty() && omitted.iter().all(|k| k.default.is_some())
    {
        term.insert_str(term.len() - 1, ",*");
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
        for (t, n) in ["f16", "f32", "q4"]
            .into_iter()
            .flat_map(|t| [1, 64, 65].map(|n| (t, n)))
        {
            let rest = ["ne=[1,2]", "ne=[3,4]", "ne=[1,2],v=1"];
            names.extend(rest.map(|rest| format!("f(t={t},n={n},{rest})")));
        }
        let mut catalog = Catalog::of_names([]);
        let names = names.iter().map(String::as_str);
        catalog.suites[0].catalog = SuiteCatalog::from_names(names, ["f(v=0)", "g(v=0)"]);
        catalog
    }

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
            terms(|n| n.contains("t=f") && n.contains("65"), "none"),
            "f(t={f16,f32},n=65)"
        );
        assert_eq!(
            terms(|n| n.contains("t=f") && n.contains("65"), "q4"),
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
            let hits = |term: &String| filter::hits(&term.parse().unwrap(), &catalog.suites[0].catalog);
            let matched = terms.iter().flat_map(hits).map(|hit| CaseId { suite: 0, case: hit.case });
            prop_assert_eq!(&matched.collect::<BTreeSet<_>>(), &wanted);
            prop_assert!(terms.len() <= wanted.len());
        }
    }
}
