use proptest::prelude::*;

use super::*;
use crate::catalog::SuiteCatalog;

fn catalog() -> SuiteCatalog {
    let names = [
        "ADD(type=f16,ne=[1,2])",
        "ADD(type=f32,ne=[1,2])",
        "ADD(type=f32,ne=[1,2],nf=2)",
        "ADD(type=f32,ne=[12,2])",
        "ADD_ID",
        "NORM(eps=1e-6)",
        "NORM(eps=0.1)",
        "all_default",
        "all_default(v=1)",
        "twin(n=1)",
        "TWIN(n=1)",
    ];
    SuiteCatalog::from_names(names, ["ADD(nf=1)", "all_default(v=0)"])
}

fn select(text: &str) -> Vec<String> {
    let catalog = catalog();
    let mut term: Term = text.parse().unwrap();
    term.adopt_letter_case(catalog.families().iter().copied());
    hits(&term, &catalog).iter().map(|hit| catalog.cases[hit.case].name.clone()).collect()
}

#[test]
fn a_family_is_not_a_prefix() {
    assert_eq!(select("ADD").len(), 4);
    assert_eq!(select("ADD*").len(), 5);
    assert_eq!(select("ADD_ID"), ["ADD_ID"]);
    assert!(select("AD").is_empty());
}

#[test]
fn another_letter_case_needs_a_single_family() {
    assert_eq!(select("add").len(), 4);
    assert_eq!(select("add_*"), ["ADD_ID"]);
    assert_eq!(select("twin"), ["twin(n=1)"]);
    assert!(select("Twin").is_empty());
}

#[test]
fn a_complete_term_takes_the_defaults() {
    let plain = ["ADD(type=f32,ne=[1,2])"];
    assert_eq!(select("ADD(type=f32,ne=[1,2])"), plain);
    assert_eq!(select(" ADD ( ne = [ 1.0 , 2 ] ,\n nf=1, type=f32, ) "), plain);
    assert_eq!(select("ADD(type=f32,ne=[1,2],*)").len(), 2);
    assert_eq!(select("all_default()"), ["all_default"]);
    assert_eq!(select("all_default").len(), 2);
    assert!(select("ADD(type=f32,ne=[1 2,2])").is_empty());
}

#[test]
fn fewer_keys_select_every_case_with_those_values() {
    assert_eq!(select("ADD(type=f32)").len(), 3);
    assert_eq!(select("ADD(nf=1)").len(), 3);
    assert_eq!(select("*(eps=0.000001)"), ["NORM(eps=1e-6)"]);
}

#[test]
fn square_brackets_are_literal_in_globs() {
    assert_eq!(select("ADD(ne=[1,*])").len(), 3);
    assert_eq!(select("ADD(ne=[1?,2])"), ["ADD(type=f32,ne=[12,2])"]);
    assert_eq!(select("ADD(type={f16,bf16})"), ["ADD(type=f16,ne=[1,2])"]);
}

#[test]
fn only_a_complete_name_names_a_case() {
    let catalog = catalog();
    let fit = |text: &str| hits(&text.parse().unwrap(), &catalog)[0].fit;
    for text in ["ADD_ID", "NORM(eps=0.10)", "vulkan0::ADD(type=f16,ne=[1,2],nf=1)"] {
        assert_eq!(fit(text), Fit::Named, "{text}");
    }
    for text in ["ADD_I?", "NORM", "NORM(eps=0.*)", "NORM(eps=0.1,*)", "ADD(type=f16)"] {
        assert_eq!(fit(text), Fit::Described, "{text}");
    }
}

#[test]
fn every_case_is_selected_alone_by_its_exact_term() {
    let catalog = catalog();
    for case in &catalog.cases {
        assert_eq!(select(&exact_term(&case.name, catalog.signature(case))), [case.name.as_str()]);
    }
}

#[test]
fn lists_split_outside_brackets_only() {
    let parts = split_list("ADD, a(x=[1,2],y=3)\r\n\n{A,B}_*,").unwrap();
    assert_eq!(parts, ["ADD", "a(x=[1,2],y=3)", "{A,B}_*"]);
}

#[test]
fn malformed_terms_say_what_is_wrong() {
    let problem = |text: &str| text.parse::<Term>().unwrap_err().problem;
    assert_eq!(problem("a(n=1"), TermProblem::Unclosed('('));
    assert_eq!(problem("a(n=[1)"), TermProblem::Unclosed('['));
    assert_eq!(problem("a(n=1])"), TermProblem::Unopened(']'));
    assert_eq!(problem("a(n=1)b"), TermProblem::Parentheses);
    assert_eq!(problem("(n=1)"), TermProblem::NoFamily);
    assert_eq!(problem("a(*,n=1)"), TermProblem::NotAPair("*".into()));
    assert_eq!(problem("a(n=1,n=2)"), TermProblem::RepeatedKey("n".into()));
    assert_eq!(problem(&"[".repeat(100_000)), TermProblem::Nesting);
    assert_eq!(problem(&"a".repeat(100_000)), TermProblem::TooLong);
    assert!(matches!(problem("cuda0::a"), TermProblem::Device(_)));
}

#[test]
fn a_dead_term_gets_the_nearest_names() {
    let why = |text: &str| why_dead(&text.parse().unwrap(), &[&catalog()]).join("\n");
    assert_eq!(why("NROM"), "nearest families: NORM");
    assert!(why("ADD(typ=f16)").starts_with("there is no key `typ`: the keys are ne, nf, type"));
    assert!(
        why("NORM(eps=0.2)")
            .starts_with("no case has eps=0.2: the values are 1e-6, 0.1\nnearest: NORM(eps=0.1)")
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_indexed_lookup_agrees_with_a_scan_and_nothing_panics(
        text in r"(ADD|NORM|all_default|\*|é)?(\((type=f(16|32|\*),|ne=\[12?,2\],|nf=[12],|v=[01],|eps=0.10?,|[\[\]{}*?\\=:, é]){0,3}\))?",
    ) {
        let catalog = catalog();
        if let Ok(term) = text.parse::<Term>() {
            let scanned = catalog.cases.iter().enumerate().filter_map(|(case, found)| {
                Some(Hit { case, fit: term.fit(&found.name, catalog.signature(found))? })
            });
            prop_assert_eq!(hits(&term, &catalog), scanned.collect::<Vec<_>>());
            prop_assert!(!why_dead(&term, &[&catalog]).is_empty());
        }
    }
}
