//! From a set of cases to a filterset that matches exactly them, on any device.
//!
//! A list of exact names would be too long for a command line, and nextest tries every term on
//! every test. So each family becomes one regex, factored by the names' common beginnings and
//! endings, that stops as soon as every case of the catalog that begins that way is selected.

use std::collections::BTreeMap;

use gputest_metadata::name::Name;
use gputest_metadata::protocol::{NO_DEVICE_TEST, UNIT_TEST_PATTERN};

use crate::catalog::{CaseId, Catalog, Suite};
use crate::os;

/// A case's name, and whether it is selected.
#[derive(Clone, Copy)]
struct MarkedName<'a> {
    name: &'a str,
    is_selected: bool,
}

/// How closely a filterset follows its cases.
#[derive(Clone, Copy, PartialEq)]
enum Detail {
    /// It matches them and no others.
    Exact,
    /// It matches the whole of each family that has one of them.
    WholeFamilies,
}

/// Makes the filterset of `cases`, which are sorted, unless it is too long to use.
pub fn exact(catalog: &Catalog, cases: &[CaseId]) -> Option<String> {
    // The system's limit is the lower one: nextest itself refuses a regex of about 300,000 bytes.
    exact_within(catalog, cases, os::LONGEST_ARGUMENT)
}

fn exact_within(catalog: &Catalog, cases: &[CaseId], longest: usize) -> Option<String> {
    let filterset = compile(catalog, cases, Detail::Exact);
    if filterset.len() > longest {
        return None;
    }
    Some(filterset)
}

/// Makes the exact filterset, or one of whole families where that would be too long.
pub fn covering(catalog: &Catalog, cases: &[CaseId]) -> String {
    exact(catalog, cases).unwrap_or_else(|| compile(catalog, cases, Detail::WholeFamilies))
}

/// Makes the filterset of every test in a suite.
pub fn whole_suite(id: &str) -> String {
    format!("binary_id(={id})")
}

/// Whether the binary with this id is a library's or a program's, and no integration test.
pub fn holds_unit_tests(id: &str) -> bool {
    !id.contains("::") || id.contains("::bin/")
}

/// Makes the filterset of the `#[test]` functions that stand for GPU tests among unit tests.
pub fn gpu_unit_tests() -> String {
    format!("test(/{UNIT_TEST_PATTERN}/)")
}

/// Makes the filterset of the tests that run on one of these devices.
pub fn on_devices<'a>(labels: impl Iterator<Item = &'a str>) -> String {
    let any_label = any_of(labels.map(regex::escape).collect());
    format!("test(/^{any_label}::/)")
}

fn compile(catalog: &Catalog, cases: &[CaseId], detail: Detail) -> String {
    if cases.is_empty() {
        return "none()".to_owned();
    }
    let mut suites = Vec::new();
    for of_one_suite in cases.chunk_by(|one, next| one.suite == next.suite) {
        let suite = &catalog.suites[of_one_suite[0].suite];
        suites.push(compile_suite(suite, of_one_suite, detail));
    }
    suites.join(" | ")
}

fn compile_suite(suite: &Suite, cases: &[CaseId], detail: Detail) -> String {
    let holds_unit_tests = holds_unit_tests(&suite.id);
    // The whole of such a binary would take in its ordinary tests.
    if cases.len() == suite.catalog.cases.len() && !holds_unit_tests {
        return whole_suite(&suite.id);
    }
    let mut names: Vec<MarkedName<'_>> = suite
        .catalog
        .cases
        .iter()
        .map(|case| MarkedName {
            name: &case.name,
            is_selected: false,
        })
        .collect();
    for id in cases {
        names[id.case].is_selected = true;
    }

    let mut terms = Vec::new();
    // The names are sorted, so those that begin alike stand together, here and below.
    for members in names.chunk_by(|one, next| family_of(one) == family_of(next)) {
        if !any_selected(members) {
            continue;
        }
        let family = family_of(&members[0]);
        let rest = if detail == Detail::WholeFamilies || all_selected(members) {
            // The family's name must end here, or `ADD` would match `ADD_ID`.
            r"(\(|$)".to_owned()
        } else {
            continuation(members, family.len())
        };
        terms.push(format!("test(/::{family}{rest}/)"));
    }
    // Without a GPU the suite lists a failing test of this name, which must not be filtered out.
    let is_gpu_case = |id: &CaseId| {
        !suite
            .catalog
            .traits(&suite.catalog.cases[id.case])
            .needs
            .host
    };
    if cases.iter().any(is_gpu_case) {
        terms.push(format!("test(={NO_DEVICE_TEST})"));
    }
    if holds_unit_tests {
        // Plain nextest sees no single cases there, and must not leave the selected ones out.
        terms.push(gpu_unit_tests());
    }
    format!("({} & ({}))", whole_suite(&suite.id), terms.join(" | "))
}

fn family_of<'a>(marked: &MarkedName<'a>) -> &'a str {
    Name::split(marked.name).family
}

/// Makes a regex for what follows the first `shared` bytes in the selected ones of `names`. Those
/// bytes are the same in all of them.
fn continuation(names: &[MarkedName<'_>], shared: usize) -> String {
    // Nothing is left to tell apart.
    if all_selected(names) {
        return String::new();
    }
    // Pieces with the same ending share it, which keeps a grid as short as the sum of its axes.
    let mut by_ending: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for branch in
        names.chunk_by(|one, next| piece_at(one.name, shared) == piece_at(next.name, shared))
    {
        if any_selected(branch) {
            let piece = piece_at(branch[0].name, shared);
            let ending = continuation(branch, shared + piece.len());
            by_ending.entry(ending).or_default().push(piece);
        }
    }
    let mut choices = Vec::new();
    for (ending, pieces) in by_ending {
        choices.push(any_piece(&pieces) + &ending);
    }
    any_of(choices)
}

/// Gives the text from `start` up to and with the next punctuation. It is empty at the end of a name
/// that has no parameters.
fn piece_at(name: &str, start: usize) -> &str {
    name[start..]
        .split_inclusive(['(', ',', ')'])
        .next()
        .unwrap_or_default()
}

/// Makes a regex for any one of `pieces`, which names their key once if they share it.
fn any_piece(pieces: &[&str]) -> String {
    let key = shared_key(pieces);
    let mut choices = Vec::new();
    for piece in pieces {
        if piece.is_empty() {
            choices.push("$".to_owned());
        } else {
            choices.push(regex::escape(&piece[key.len()..]));
        }
    }
    regex::escape(key) + &any_of(choices)
}

/// Gives the `key=` with which all the pieces begin, or the empty text if there is none.
fn shared_key<'a>(pieces: &[&'a str]) -> &'a str {
    let Some(equals_sign) = pieces[0].find('=') else {
        return "";
    };
    let key = &pieces[0][..=equals_sign];
    if pieces.iter().all(|piece| piece.starts_with(key)) {
        key
    } else {
        ""
    }
}

/// Makes a regex that matches what any of `choices` does.
fn any_of(mut choices: Vec<String>) -> String {
    if choices.len() == 1 {
        choices.remove(0)
    } else {
        format!("(?:{})", choices.join("|"))
    }
}

fn any_selected(names: &[MarkedName<'_>]) -> bool {
    names.iter().any(|marked| marked.is_selected)
}

fn all_selected(names: &[MarkedName<'_>]) -> bool {
    names.iter().all(|marked| marked.is_selected)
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
