use super::*;

fn catalog() -> Catalog {
    Catalog::of_names(["a(n=1)", "a(n=2)", "b"])
}

fn filter_of(ops: &[&str], exclude_ops: &[&str]) -> Filter {
    let args = SelectArgs {
        ops: ops.iter().map(|&list| list.to_owned()).collect(),
        exclude_ops: exclude_ops.iter().map(|&list| list.to_owned()).collect(),
        ..SelectArgs::default()
    };
    Filter::read(args).unwrap()
}

fn select(filter: &Filter, catalog: &Catalog) -> Result<Selection, Error> {
    filter.select(catalog, &Config::default(), &AdhocCases::default())
}

#[test]
fn an_exclusion_with_a_label_keeps_the_case_for_other_devices() {
    let catalog = catalog();
    let filter = filter_of(&["a"], &["a(n=1)", "gl0::a(n=2)"]);
    let selection = select(&filter, &catalog).unwrap();
    let kept = catalog.find("p::t", "a(n=2)").unwrap();
    let placement = Placement {
        anywhere: true,
        also_on: Vec::new(),
        not_on: vec!["gl0".parse().unwrap()],
    };
    assert_eq!(selection.cases, BTreeMap::from([(kept, placement)]));
}

#[test]
fn only_the_first_unmatched_terms_are_explained() {
    let terms: Vec<String> = (1..=13).map(|n| format!("a(n={n})")).collect();
    let filter = filter_of(&[&terms.join(",")], &[]);
    let Err(Error::UnmatchedTerms(unmatched)) = select(&filter, &catalog()) else {
        panic!("eleven of the terms match no case");
    };
    assert_eq!(unmatched.explained.len(), MOST_EXPLAINED_TERMS);
    assert_eq!(unmatched.explained[0].text, "a(n=3)");
    assert_eq!(unmatched.others, 1);
}

#[test]
fn one_earlier_failure_that_is_left_is_enough() {
    let select_failures = |terms: &str| {
        let mut filter = filter_of(&[terms], &[]);
        filter.includes_earlier_failures = true;
        select(&filter, &catalog())
    };
    assert_eq!(select_failures("a(n=1),gone()").unwrap().cases.len(), 1);
    assert!(matches!(
        select_failures("gone()"),
        Err(Error::UnmatchedTerms(_))
    ));
}

#[test]
fn an_empty_selection_names_its_cause() {
    let excluded = select(&filter_of(&["b"], &["b"]), &catalog());
    let Err(Error::EmptySelection { narrowed_by, .. }) = excluded else {
        panic!("no case is left");
    };
    assert_eq!(narrowed_by, ["--ops", "--exclude-ops"]);

    let undeclared = select(&filter_of(&[], &[]), &Catalog::default());
    assert!(matches!(undeclared, Err(Error::NoCases)));
}
