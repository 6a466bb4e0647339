//! `--adhoc`: cases that no suite lists, built from their names.

use std::collections::{BTreeMap, BTreeSet};

use gputest_metadata::filter::{self, Term};
use gputest_metadata::query::Adhoc;

use super::{Filter, ranges};
use crate::catalog::Catalog;
use crate::error::Error;

/// What came of the terms that matched nothing in the catalog.
#[derive(Clone, Debug, Default)]
pub struct AdhocCases {
    /// The names of the cases that were added.
    pub names: BTreeSet<String>,
    /// Why a suite could not build a case, by the text of its term.
    refusals: BTreeMap<String, String>,
}

impl AdhocCases {
    /// Why a suite could not build the case of this term, if it tried.
    pub(super) fn refusal(&self, term: &Term) -> Option<&String> {
        self.refusals.get(term.text())
    }
}

/// A term that could be a case's complete name, and that matches no declared case.
struct UndeclaredName<'a> {
    name: String,
    term: &'a mut Term,
}

/// Adds the cases that the filter's unmatched complete names describe, and respells those terms as
/// their suite does. `ask_suite` asks the suite with the given index to build some names.
pub fn add_adhoc_cases(
    filter: &mut Filter,
    catalog: &mut Catalog,
    ask_suite: impl Fn(usize, Vec<String>) -> Result<Adhoc, Error>,
) -> Result<AdhocCases, Error> {
    let mut added = AdhocCases::default();
    add_named(filter, catalog, &ask_suite, &mut added)?;

    // Only now, since a test's own type of parameter may take a value such as `1..5` as it is.
    let mut terms = Vec::new();
    let mut has_ranges = false;
    for term in std::mem::take(&mut filter.include) {
        let mut expanded = None;
        if added.refusal(&term).is_some() {
            expanded = ranges::expand(term.text())?;
        }
        let Some(texts) = expanded else {
            terms.push(term);
            continue;
        };
        has_ranges = true;
        for text in texts {
            terms.push(text.parse()?);
        }
    }
    filter.include = terms;
    if has_ranges {
        filter.adopt_letter_case(catalog);
        add_named(filter, catalog, &ask_suite, &mut added)?;
    }
    Ok(added)
}

fn add_named(
    filter: &mut Filter,
    catalog: &mut Catalog,
    ask_suite: &impl Fn(usize, Vec<String>) -> Result<Adhoc, Error>,
    added: &mut AdhocCases,
) -> Result<(), Error> {
    let mut undeclared = undeclared_names(&mut filter.include, catalog);
    for (index, suite) in catalog.suites.iter_mut().enumerate() {
        let families = suite.catalog.families();
        let asked: Vec<&mut UndeclaredName<'_>> = undeclared
            .iter_mut()
            .filter(|wanted| {
                families
                    .iter()
                    .any(|family| wanted.term.matches_family(family))
            })
            .collect();
        if asked.is_empty() {
            continue;
        }

        let answer = ask_suite(
            index,
            asked.iter().map(|wanted| wanted.name.clone()).collect(),
        )?;
        for (wanted, built) in asked.into_iter().zip(answer.names) {
            let name = match built {
                Ok(name) => name,
                Err(refusal) => {
                    added
                        .refusals
                        .insert(wanted.term.text().to_owned(), refusal);
                    continue;
                }
            };
            let Some(position) = answer.catalog.position(&name) else {
                continue;
            };
            // The suite may spell a value otherwise than the user did, and the term must match it.
            let signature = answer.catalog.signature(&answer.catalog.cases[position]);
            let mut exact = filter::exact_term(&name, signature);
            if let Some(label) = wanted.term.device() {
                exact = format!("{label}::{exact}");
            }
            *wanted.term = exact.parse()?;
            // In the suite's spelling, it may turn out to be a declared case after all.
            if suite.catalog.position(&name).is_none() {
                added.names.insert(name);
            }
        }
        suite.catalog.absorb(&answer.catalog);
    }
    tracing::debug!(
        added = added.names.len(),
        refused = added.refusals.len(),
        "built ad hoc cases"
    );
    Ok(())
}

fn undeclared_names<'a>(terms: &'a mut [Term], catalog: &Catalog) -> Vec<UndeclaredName<'a>> {
    let borrowed: Vec<&Term> = terms.iter().collect();
    let matched = filter::are_live(&borrowed, &catalog.catalogs());
    let mut undeclared = Vec::new();
    for (term, has_match) in terms.iter_mut().zip(matched) {
        if !has_match && let Some(name) = term.as_name() {
            undeclared.push(UndeclaredName { name, term });
        }
    }
    undeclared
}
