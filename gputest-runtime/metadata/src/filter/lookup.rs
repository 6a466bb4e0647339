//! Finding a term's cases in a catalog.

use super::{Fit, Term};
use crate::catalog::{Signature, SuiteCatalog};

/// A case that a term matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hit {
    /// Index into [`SuiteCatalog::cases`].
    pub case: usize,
    /// How it matched.
    pub fit: Fit,
}

/// The cases of `catalog` that `term` matches.
pub fn hits(term: &Term, catalog: &SuiteCatalog) -> Vec<Hit> {
    let hit = |case: usize| {
        let found = &catalog.cases[case];
        Some(Hit { case, fit: term.fit(&found.name, catalog.signature(found))? })
    };
    let signatures: Vec<_> = catalog
        .signatures
        .iter()
        .filter(|signature| term.matches_family(&signature.family))
        .collect();

    // A file of many complete names must not cost a scan of the family for each.
    let names: Option<Vec<_>> =
        signatures.iter().map(|signature| spelling(term, signature)).collect();
    let mut named: Vec<_> =
        names.iter().flatten().filter_map(|name| hit(catalog.position(name)?)).collect();
    if !named.is_empty() {
        named.sort_by_key(|hit| hit.case);
        named.dedup();
        return named;
    }

    let mut families: Vec<_> = signatures.iter().map(|signature| &signature.family).collect();
    families.sort();
    families.dedup();
    families.into_iter().flat_map(|family| catalog.family_range(family)).filter_map(hit).collect()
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
