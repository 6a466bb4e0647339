use proptest::prelude::*;

use super::*;
use crate::catalog::SuiteCatalog;
use crate::name::MAX_NAME_LEN;
use crate::value::MAX_NESTING;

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
    hits(&term, &catalog)
        .iter()
        .map(|hit| catalog.cases[hit.case].name.clone())
        .collect()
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
    assert_eq!(
        select(" ADD ( ne = [ 1.0 , 2 ] ,\n nf=1, type=f32, ) "),
        plain
    );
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
    for text in [
        "ADD_ID",
        "NORM(eps=0.10)",
        "vulkan0::ADD(type=f16,ne=[1,2],nf=1)",
    ] {
        assert_eq!(fit(text), Fit::Named, "{text}");
    }
    for text in [
        "ADD_I?",
        "NORM",
        "NORM(eps=0.*)",
        "NORM(eps=0.1,*)",
        "ADD(type=f16)",
    ] {
        assert_eq!(fit(text), Fit::Described, "{text}");
    }
}

#[test]
fn every_case_is_selected_alone_by_its_exact_term() {
    let catalog = catalog();
    for case in &catalog.cases {
        assert_eq!(
            select(&exact_term(&case.name, catalog.signature(case))),
            [case.name.as_str()]
        );
    }
}

#[test]
fn lists_split_outside_brackets_only() {
    let parts = split_list("ADD, a(x=[1,2],y=3)\r\n\n{A,B}_*,").unwrap();
    assert_eq!(parts, ["ADD", "a(x=[1,2],y=3)", "{A,B}_*"]);
}

#[test]
fn a_bare_word_after_a_key_is_a_flag() {
    let name = |text: &str| text.parse::<Term>().map(|term| term.as_name());
    assert_eq!(name("a(n=1, split)"), name("a(n=1,split=1)"));
    assert_eq!(name("a(n=1,split)"), Ok(Some("a(n=1,split=1)".into())));
    assert!(name("a(split)").is_err() && name("a(n=1,2)").is_err());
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
    assert_eq!(problem("a(n=)"), TermProblem::NotAPair("n=".into()));
    assert_eq!(problem("a(=1)"), TermProblem::NotAPair("=1".into()));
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

#[test]
fn a_term_keeps_its_text_and_its_device() {
    let term: Term = " gl-sw0::relu( n=1 ) ".parse().unwrap();
    assert_eq!(term.device(), Some("gl-sw0".parse().unwrap()));
    assert_eq!(term.text(), "gl-sw0::relu( n=1 )");
    assert_eq!(
        serde_json::to_string(&term).unwrap(),
        r#""gl-sw0::relu( n=1 )""#
    );
    assert_eq!("relu".parse::<Term>().unwrap().device(), None);
}

#[test]
fn what_nextest_prints_is_a_term_for_that_case_on_that_device() {
    let printed = name::on_device("vulkan1", "NORM(eps=0.1)");
    assert_eq!(printed, "vulkan1::NORM(eps=0.1)");
    assert_eq!(select(&printed), ["NORM(eps=0.1)"]);
}

#[test]
fn only_a_term_without_globs_is_a_name() {
    let as_name = |text: &str| text.parse::<Term>().unwrap().as_name();
    assert_eq!(
        as_name("gl0::a( n=1, m=[2, 3] )").unwrap(),
        "a(n=1,m=[2,3])"
    );
    assert_eq!(as_name("a()").unwrap(), "a");
    assert_eq!(
        ["a*(n=1)", "a(n=?)", "a(n=1,*)"].map(as_name),
        [None, None, None]
    );
}

#[test]
fn of_two_spellings_of_one_number_a_complete_name_selects_its_own() {
    let catalog = SuiteCatalog::from_names(["a(m=2,x=1)", "a(m=2,x=1.0)"], []);
    let cases = |text: &str| -> Vec<_> {
        hits(&text.parse().unwrap(), &catalog)
            .iter()
            .map(|hit| hit.case)
            .collect()
    };
    assert_eq!(["a(m=2,x=1)", "a(x=1.0,m=2)"].map(cases), [[0], [1]]);
    assert_eq!(cases("a(m=2,x=1e0)"), [0, 1]);
}

#[test]
fn stars_in_a_row_are_one_star() {
    assert_eq!(
        select("ADD(type={**,x},ne=[12,2])"),
        ["ADD(type=f32,ne=[12,2])"]
    );
    assert!(!Pattern::caseless("**/card").unwrap().matches("card"));
}

#[test]
fn the_longest_and_deepest_name_is_a_term_and_the_limits_are_exact() {
    let nested = |depth| format!("a(n={}1{})", "[".repeat(depth), "]".repeat(depth));
    let deepest = nested(MAX_NESTING);
    let longest = "a".repeat(MAX_NAME_LEN);
    for text in [deepest, longest] {
        assert!(Name::parse(&text).is_ok());
        assert_eq!(text.parse::<Term>().unwrap().as_name().unwrap(), text);
    }
    let problem = |text: String| text.parse::<Term>().err().map(|error| error.problem);
    assert_eq!(problem(nested(MAX_NESTING + 1)), Some(TermProblem::Nesting));
    assert_eq!(problem("a".repeat(4096)), None);
    assert_eq!(problem("a".repeat(4097)), Some(TermProblem::TooLong));
}

#[test]
fn a_bracket_left_open_is_blamed_on_its_own_line() {
    for (list, term, bracket) in [
        ("a\nb(n=1\nc(n=2))", "b(n=1", '('),
        ("b(n=[1\nc(", "b(n=[1", '['),
    ] {
        let problem = TermProblem::Unclosed(bracket);
        assert_eq!(
            split_list(list),
            Err(TermError {
                term: term.into(),
                problem
            })
        );
    }
}

#[test]
fn suggestions_come_in_order_of_nearness() {
    let nearest = |text: &str, names: &[&str]| {
        let catalog = SuiteCatalog::from_names(names.iter().copied(), []);
        let lines = why_dead(&text.parse().unwrap(), &[&catalog]);
        lines
            .iter()
            .filter_map(|line| line.strip_prefix("nearest: "))
            .collect::<Vec<_>>()
            .join(" ")
    };
    let sizes = [
        "a(n=0)",
        "a(n=1)",
        "a(n=1000)",
        "a(n=128)",
        "a(n=40)",
        "a(n=65)",
    ];
    assert_eq!(nearest("a(n=80)", &sizes), "a(n=65) a(n=128) a(n=40)");
    assert_eq!(nearest("a(n=0.4)", &sizes), "a(n=1) a(n=0) a(n=40)");
    let types = ["a(t=bool)", "a(t=f16)", "a(t=q4_K)"];
    assert_eq!(nearest("a(t=q4_0)", &types), "a(t=q4_K) a(t=bool) a(t=f16)");
    let words = ["a(m=1,t=bool)", "a(m=2,t=f16)"];
    assert_eq!(
        nearest("a(m=1,t=f16)", &words),
        "a(m=2,t=f16) a(m=1,t=bool)"
    );
    let words = ["a(m=1,t=q4_K)", "a(m=9,t=q4_0)"];
    assert_eq!(
        nearest("a(m=1,t=q4_0)", &words),
        "a(m=1,t=q4_K) a(m=9,t=q4_0)"
    );
    // One value that is far off is nearer than two that are close.
    let pairs = ["a(m=101,n=101)", "a(m=900,n=100)"];
    assert_eq!(
        nearest("a(m=100,n=100)", &pairs),
        "a(m=900,n=100) a(m=101,n=101)"
    );
}

#[test]
fn a_long_list_of_values_is_cut_short() {
    let names: Vec<_> = (1..=15).map(|n| format!("a(n={n})")).collect();
    let catalog = SuiteCatalog::from_names(names.iter().map(String::as_str), []);
    let why = why_dead(&"a(n=0)".parse().unwrap(), &[&catalog]);
    assert!(why[0].ends_with("10, 11, 12 and 3 more"), "{why:?}");
}

#[test]
fn a_case_meets_few_of_many_terms() {
    let catalog = SuiteCatalog::from_names(["f(a=37,b=[512,2])"], []);
    for shape in [
        "f(a=A,b=[B*])",
        "f(b=?B*,a=A.0)",
        "f*(a={A,x},b=[B,*])",
        "f(a=*A*,b=[{B,y},2])",
    ] {
        let term = |n: usize| {
            shape
                .replace('A', &(n % 100).to_string())
                .replace('B', &(450 + n / 100).to_string())
        };
        let terms: Vec<Term> = (0..10_000).map(|n| term(n).parse().unwrap()).collect();
        let index = TermIndex::new(terms.iter().enumerate());
        let found = index.candidates(&catalog.cases[0].name, &catalog.signatures[0]);
        assert!(
            found.contains(&6237) && found.len() <= 3,
            "{shape}: {found:?}"
        );
    }
}

#[test]
fn too_many_alternatives_to_index_still_match() {
    let many = format!("ADD(type={}f16)", "{,x}".repeat(12));
    assert_eq!(select(&many), ["ADD(type=f16,ne=[1,2])"]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_index_hides_no_term_that_matches(
        texts in prop::collection::vec(
            r"(f|g|\*|\{f,g\}|f\?)\((a=([01*?.é-]{1,3}|\[[01*],0?1\]|[1*]?\{[01*]?,(1|\{0,-0\})\}[0?]?),)?(v=[01*],)?\*?\)",
            1..8,
        ),
    ) {
        let values = ["0", "-0", "-0.0", "1", "1.0", "01", "11", "101", "é", "[0,1]", "[1.0,1]"];
        let mut names = Vec::new();
        for value in values {
            names.push(format!("f(a={value})"));
            names.push(format!("g(a={value},v=1)"));
        }
        let catalog = SuiteCatalog::from_names(names.iter().map(String::as_str), ["f(v=0)"]);
        let terms: Vec<Term> = texts.iter().map(|text| text.parse().unwrap()).collect();
        let index = TermIndex::new(terms.iter().enumerate());
        for case in &catalog.cases {
            let candidates = index.candidates(&case.name, catalog.signature(case));
            for (number, term) in terms.iter().enumerate() {
                let fits = term.fit(&case.name, catalog.signature(case)).is_some();
                prop_assert!(!fits || candidates.contains(&number), "{} {}", term.text(), case.name);
            }
        }
    }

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
