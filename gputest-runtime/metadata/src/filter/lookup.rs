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
    let mut describing = Vec::new();
    for (index, &term) in terms.iter().enumerate() {
        let named = named_cases(term, catalog);
        if named.is_empty() {
            describing.push((index, term));
        }
        named.into_iter().for_each(|hit| found(index, hit));
    }

    let term_index = TermIndex::new(describing.iter().copied());
    let is_wanted = |family: &&str| {
        describing
            .iter()
            .any(|(_, term)| term.matches_family(family))
    };
    let families = catalog.families().into_iter().filter(is_wanted);
    for case in families.flat_map(|family| catalog.family_range(family)) {
        let declared = &catalog.cases[case];
        for index in term_index.candidates(&declared.name, catalog.signature(declared)) {
            if let Some(hit) = hit(terms[index], catalog, case) {
                found(index, hit);
            }
        }
    }
}

fn hit(term: &Term, catalog: &SuiteCatalog, case: usize) -> Option<Hit> {
    let declared = &catalog.cases[case];
    Some(Hit {
        case,
        fit: term.fit(&declared.name, catalog.signature(declared))?,
    })
}

/// The cases whose name the term spells, and which it then stands for alone.
fn named_cases(term: &Term, catalog: &SuiteCatalog) -> Vec<Hit> {
    let Some(family) = term.family.literal() else {
        return Vec::new();
    };
    let signatures = catalog
        .signatures
        .iter()
        .filter(|signature| signature.family == family);
    let names = signatures.filter_map(|signature| spelling(term, signature));
    let mut named: Vec<_> = names
        .filter_map(|name| hit(term, catalog, catalog.position(&name)?))
        .collect();
    named.sort_by_key(|hit| hit.case);
    named.dedup();
    named
}

/// The name that `signature` would give the term, if the term is complete for it.
fn spelling(term: &Term, signature: &Signature) -> Option<String> {
    term.params.as_ref()?;
    let pairs = term.literal_pairs()?;
    let values = signature.keys.iter().map(|key| {
        let given = pairs.iter().find(|(name, _)| *name == key.name);
        given.map(|(_, value)| *value).or(key.default.as_deref())
    });
    Some(signature.name_of(values.collect::<Option<Vec<_>>>()?))
}
