//! Finding terms' cases in a catalog.

use super::{Fit, Term, TermIndex};
use crate::catalog::{Signature, SuiteCatalog};

/// A case that a term matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hit {
    /// Index into [`SuiteCatalog::cases`].
    pub case: usize,
    /// How it matched.
    pub fit: Fit,
}

/// The cases of `catalog` that `term` matches. For many terms, use [`for_each_hit`].
pub fn hits(term: &Term, catalog: &SuiteCatalog) -> Vec<Hit> {
    let mut hits = Vec::new();
    for_each_hit(&[term], catalog, |_, hit| hits.push(hit));
    hits
}

/// For each term, whether it matches a case in any of the catalogs.
pub fn are_live(terms: &[&Term], catalogs: &[&SuiteCatalog]) -> Vec<bool> {
    let mut live = vec![false; terms.len()];
    for catalog in catalogs {
        for_each_hit(terms, catalog, |term, _| live[term] = true);
    }
    live
}

/// Calls `found` with a term's index in `terms` for each case of `catalog` that it matches. It reads
/// each case at most once, however many terms there are.
pub fn for_each_hit(terms: &[&Term], catalog: &SuiteCatalog, mut found: impl FnMut(usize, Hit)) {
    // A complete name is found by a binary search. Only the other terms need the cases read.
    let mut describing = Vec::new();
    for (index, &term) in terms.iter().enumerate() {
        let named = named_cases(term, catalog);
        if named.is_empty() {
            describing.push((index, term));
        }
        for hit in named {
            found(index, hit);
        }
    }

    let term_index = TermIndex::new(describing.iter().copied());
    for family in catalog.families() {
        if !describing
            .iter()
            .any(|(_, term)| term.matches_family(family))
        {
            continue;
        }
        for case in catalog.family_range(family) {
            let declared = &catalog.cases[case];
            for index in term_index.candidates(&declared.name, catalog.signature(declared)) {
                if let Some(hit) = try_case(terms[index], catalog, case) {
                    found(index, hit);
                }
            }
        }
    }
}

fn try_case(term: &Term, catalog: &SuiteCatalog, case: usize) -> Option<Hit> {
    let declared = &catalog.cases[case];
    let fit = term.fit(&declared.name, catalog.signature(declared))?;
    Some(Hit { case, fit })
}

/// The cases whose name the term spells, and which it then stands for alone.
fn named_cases(term: &Term, catalog: &SuiteCatalog) -> Vec<Hit> {
    let Some(family) = term.family.literal() else {
        return Vec::new();
    };
    let mut named = Vec::new();
    // The functions of one family may each order the keys in another way.
    for signature in &catalog.signatures {
        if signature.family == family
            && let Some(name) = complete_name(term, signature)
            && let Some(case) = catalog.position(&name)
            && let Some(hit) = try_case(term, catalog, case)
        {
            named.push(hit);
        }
    }
    named.sort_by_key(|hit| hit.case);
    named.dedup();
    named
}

/// The name that `signature` would give the term, if the term is complete for it.
fn complete_name(term: &Term, signature: &Signature) -> Option<String> {
    // A family without parentheses means all its cases, and not the one that has every default.
    term.params.as_ref()?;
    let pairs = term.literal_pairs()?;
    let mut values = Vec::new();
    for key in &signature.keys {
        match pairs.iter().find(|(name, _)| *name == key.name) {
            Some(&(_, given)) => values.push(given),
            None => values.push(key.default.as_deref()?),
        }
    }
    Some(signature.name_of(values))
}
