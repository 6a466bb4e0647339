//! From a set of cases to a filterset that matches exactly them, on any device.
//!
//! A list of exact names would be too long for a command line, and nextest tries every term on
//! every test. So each family becomes one regex, factored by the names' common beginnings and
//! endings, that stops as soon as every case of the catalog that begins that way is selected.

use std::collections::BTreeMap;

use gputest_metadata::name::Name;
use gputest_metadata::protocol::NO_DEVICE_TEST;

use crate::catalog::{CaseId, Catalog};
use crate::os;

/// A case's name, and whether it is selected.
type Marked<'a> = (&'a str, bool);

/// The filterset of `cases`, which are sorted, unless it is too long to use.
pub fn exact(catalog: &Catalog, cases: &[CaseId]) -> Option<String> {
    exact_within(catalog, cases, os::LONGEST_ARGUMENT)
}

/// nextest itself refuses a regex of about 300,000 bytes.
fn exact_within(catalog: &Catalog, cases: &[CaseId], longest: usize) -> Option<String> {
    Some(compile(catalog, cases, false)).filter(|filterset| filterset.len() <= longest)
}

/// As [`exact`], but widened to whole families where that would be too long.
pub fn covering(catalog: &Catalog, cases: &[CaseId]) -> String {
    exact(catalog, cases).unwrap_or_else(|| compile(catalog, cases, true))
}

pub fn whole_suite(id: &str) -> String {
    format!("binary_id(={id})")
}

/// The tests that run on one of these devices.
pub fn on_devices<'a>(labels: impl Iterator<Item = &'a str>) -> String {
    format!("test(/^{}::/)", either(labels.map(regex::escape).collect()))
}

fn compile(catalog: &Catalog, cases: &[CaseId], whole_families: bool) -> String {
    let of_suite = |cases: &[CaseId]| {
        let suite = &catalog.suites[cases[0].suite];
        if cases.len() == suite.catalog.cases.len() {
            return whole_suite(&suite.id);
        }
        let mut marked: Vec<_> = suite
            .catalog
            .cases
            .iter()
            .map(|case| (case.name.as_str(), false))
            .collect();
        cases.iter().for_each(|id| marked[id.case].1 = true);
        let families = marked.chunk_by(|a, b| Name::split(a.0).family == Name::split(b.0).family);
        let terms = families
            .filter(|family| any_selected(family))
            .map(|family| {
                let name = Name::split(family[0].0).family;
                let whole = whole_families || all_selected(family);
                let rest = if whole {
                    r"(\(|$)".to_owned()
                } else {
                    continuation(family, name.len())
                };
                format!("test(/::{name}{rest}/)")
            });
        // Without a GPU the suite lists a failing test of this name, which must not be filtered out.
        let terms: Vec<_> = terms.chain([format!("test(={NO_DEVICE_TEST})")]).collect();
        format!("({} & ({}))", whole_suite(&suite.id), terms.join(" | "))
    };
    let suites: Vec<_> = cases
        .chunk_by(|a, b| a.suite == b.suite)
        .map(of_suite)
        .collect();
    if suites.is_empty() {
        "none()".to_owned()
    } else {
        suites.join(" | ")
    }
}

/// A regex for what follows the first `shared` bytes in the selected ones of `names`.
fn continuation(names: &[Marked<'_>], shared: usize) -> String {
    if all_selected(names) {
        return String::new();
    }
    // The piece up to the next punctuation. It is empty at the end of a name with no parameters.
    fn piece(name: &str, shared: usize) -> &str {
        name[shared..]
            .split_inclusive(['(', ',', ')'])
            .next()
            .unwrap_or_default()
    }
    let mut by_ending: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for branch in names.chunk_by(|a, b| piece(a.0, shared) == piece(b.0, shared)) {
        if any_selected(branch) {
            let piece = piece(branch[0].0, shared);
            by_ending
                .entry(continuation(branch, shared + piece.len()))
                .or_default()
                .push(piece);
        }
    }
    either(
        by_ending
            .into_iter()
            .map(|(ending, pieces)| any_piece(&pieces) + &ending)
            .collect(),
    )
}

/// A regex for any one of `pieces`, which names their key once if they share it.
fn any_piece(pieces: &[&str]) -> String {
    let key = pieces[0]
        .split_inclusive('=')
        .next()
        .filter(|key| key.ends_with('='));
    let key = key
        .filter(|key| pieces.iter().all(|piece| piece.starts_with(key)))
        .unwrap_or_default();
    let rest = |piece: &&str| {
        if piece.is_empty() {
            "$".to_owned()
        } else {
            regex::escape(&piece[key.len()..])
        }
    };
    regex::escape(key) + &either(pieces.iter().map(rest).collect())
}

fn either(mut choices: Vec<String>) -> String {
    if choices.len() == 1 {
        choices.remove(0)
    } else {
        format!("(?:{})", choices.join("|"))
    }
}

fn any_selected(names: &[Marked<'_>]) -> bool {
    names.iter().any(|(_, selected)| *selected)
}

fn all_selected(names: &[Marked<'_>]) -> bool {
    names.iter().all(|(_, selected)| *selected)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use regex::Regex;

    use super::*;
    use crate::results::samples::property_tests;

    /// The names that the regexes of a filterset for one suite let through, on `vulkan0`.
    fn matched<'a>(filterset: &str, names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
        let terms = filterset
            .split("test(/")
            .skip(1)
            .map(|term| term.split_once("/)").unwrap().0);
        let regexes: Vec<_> = terms.map(|regex| Regex::new(regex).unwrap()).collect();
        let holds = |test: String| regexes.iter().any(|regex| regex.is_match(&test));
        names
            .filter(|name| filterset == "binary_id(=p::t)" || holds(format!("vulkan0::{name}")))
            .collect()
    }

    fn filterset(names: &[String], keep: impl Fn(&str) -> bool) -> Option<String> {
        let catalog = Catalog::of_names(names.iter().map(String::as_str));
        let cases: Vec<_> = catalog
            .ids()
            .filter(|&id| keep(catalog.case(id).name))
            .collect();
        exact(&catalog, &cases)
    }

    fn grid(side: usize) -> Vec<String> {
        (0..side * side)
            .map(|i| format!("ADD(m={},n={})", i / side, i % side))
            .collect()
    }

    #[test]
    fn a_family_is_one_term_and_a_grid_is_a_product() {
        let names = [grid(3), vec!["ADD_ID".into()]].concat();
        let with = |term| format!("(binary_id(=p::t) & ({term} | test(={NO_DEVICE_TEST})))");
        assert_eq!(filterset(&names, |_| true).unwrap(), "binary_id(=p::t)");
        assert_eq!(
            filterset(&names, |name| name != "ADD_ID").unwrap(),
            with(r"test(/::ADD(\(|$)/)")
        );
        assert_eq!(
            filterset(&names, |name| name.ends_with("n=1)")).unwrap(),
            with(r"test(/::ADD\(m=(?:0,|1,|2,)n=1\)/)")
        );
    }

    #[test]
    fn only_an_irregular_selection_is_too_long_and_is_then_widened_to_its_families() {
        let names = [grid(300), vec!["SUB".into()]].concat();
        let catalog = Catalog::of_names(names.iter().map(String::as_str));
        let those = |keep: fn(&str) -> bool| -> Vec<_> {
            catalog
                .ids()
                .filter(|&id| keep(catalog.case(id).name))
                .collect()
        };
        let regular = those(|name| name.ends_with("7)"));
        let filterset = exact(&catalog, &regular).unwrap();
        assert!(filterset.len() < 2000 && filterset == covering(&catalog, &regular));

        let irregular = those(|name| {
            name != "SUB" && xxhash_rust::xxh3::xxh3_64(name.as_bytes()).is_multiple_of(2)
        });
        assert_eq!(exact(&catalog, &irregular), None);
        let family = exact(&catalog, &those(|name| name != "SUB")).unwrap();
        assert_eq!(covering(&catalog, &irregular), family);
    }

    #[test]
    fn a_filterset_that_linux_takes_can_be_too_long_for_windows() {
        let names = grid(150);
        let catalog = Catalog::of_names(names.iter().map(String::as_str));
        let is_chosen = |name: &str| xxhash_rust::xxh3::xxh3_64(name.as_bytes()).is_multiple_of(2);
        let cases: Vec<_> = catalog
            .ids()
            .filter(|&id| is_chosen(catalog.case(id).name))
            .collect();
        assert!(exact_within(&catalog, &cases, 100_000).unwrap().len() > 32_767);
        assert_eq!(exact_within(&catalog, &cases, 30_000), None);
    }

    #[test]
    fn a_device_is_matched_by_its_whole_label() {
        assert_eq!(on_devices(["vulkan1"].into_iter()), "test(/^vulkan1::/)");
        assert_eq!(
            on_devices(["gl0", "gl-sw0"].into_iter()),
            r"test(/^(?:gl0|gl\-sw0)::/)"
        );
    }

    proptest! {
        #![proptest_config(property_tests(200))]

        /// The names begin and end alike, and hold what a regex would take for syntax.
        #[test]
        fn a_filterset_matches_its_cases_and_no_others(
            marked in prop::collection::btree_map(
                r"(a|ab|ba)(\([mn]=(1|11|1\.1|1x1|1\+|1\|x|\[1,11?\])(,k=11?)?\))?",
                any::<bool>(),
                1..30,
            ),
        ) {
            let names: Vec<_> = marked.keys().cloned().collect();
            let filterset = filterset(&names, |name| marked[name]).unwrap();
            let names = || names.iter().map(String::as_str);
            let selected: Vec<_> = names().filter(|&name| marked[name]).collect();
            prop_assert_eq!(matched(&filterset, names()), selected, "{}", filterset);
        }
    }
}
