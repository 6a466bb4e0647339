//! `--adhoc`: cases that no suite lists, built from their names.

use std::collections::{BTreeMap, BTreeSet};

use gputest_metadata::filter::{self, Term};
use gputest_metadata::query::Adhoc;

use super::Filter;
use crate::catalog::Catalog;
use crate::error::Error;

/// What came of the terms that matched nothing in the catalog.
#[derive(Clone, Debug, Default)]
pub struct AdhocCases {
    /// The names that were added.
    pub names: BTreeSet<String>,
    /// Why not, by the term's text.
    refusals: BTreeMap<String, String>,
}

impl AdhocCases {
    pub(super) fn refusal(&self, term: &Term) -> Option<&String> {
        self.refusals.get(term.text())
    }
}

/// Adds the cases that the filter's unmatched complete names describe, and respells those terms as
/// their suite does. `build` asks the suite with the given index.
pub fn add_adhoc_cases(
    filter: &mut Filter,
    catalog: &mut Catalog,
    build: impl Fn(usize, Vec<String>) -> Result<Adhoc, Error>,
) -> Result<AdhocCases, Error> {
    let mut added = AdhocCases::default();
    let live = filter::are_live(&Vec::from_iter(&filter.include), &catalog.catalogs());
    let unmatched = std::iter::zip(&mut filter.include, live).filter(|(_, is_live)| !is_live);
    let mut unmatched: Vec<_> = unmatched
        .filter_map(|(term, _)| Some((term.as_name()?, term)))
        .collect();
    for (index, suite) in catalog.suites.iter_mut().enumerate() {
        let families = suite.catalog.families();
        let ours =
            |(_, term): &&mut (String, &mut Term)| families.iter().any(|f| term.matches_family(f));
        let asked: Vec<_> = unmatched.iter_mut().filter(ours).collect();
        if asked.is_empty() {
            continue;
        }
        let answer = build(index, asked.iter().map(|(name, _)| name.clone()).collect())?;
        for ((_, term), built) in asked.into_iter().zip(answer.names) {
            match built.map(|name| answer.catalog.position(&name)) {
                Ok(Some(case)) => {
                    let case = &answer.catalog.cases[case];
                    let exact = filter::exact_term(&case.name, answer.catalog.signature(case));
                    let label = term
                        .device()
                        .map(|label| format!("{label}::"))
                        .unwrap_or_default();
                    **term = (label + &exact)
                        .parse()
                        .map_err(|cause| Error::Term { file: None, cause })?;
                    if suite.catalog.position(&case.name).is_none() {
                        added.names.insert(case.name.clone());
                    }
                }
                Ok(None) => {}
                Err(refusal) => drop(added.refusals.insert(term.text().to_owned(), refusal)),
            }
        }
        suite.catalog.absorb(&answer.catalog);
    }
    Ok(added)
}
