//! The cases of every suite in play.

use std::collections::BTreeSet;

use gputest_metadata::catalog::{Signature, SuiteCatalog, Traits};
use xxhash_rust::xxh3::Xxh3;

/// The suites of a command with their cases, in order of the suites' ids.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    pub suites: Vec<Suite>,
}

/// One test binary, and the cases that it declares.
#[derive(Clone, Debug)]
pub struct Suite {
    /// nextest's binary id: `package::target`.
    pub id: String,
    pub catalog: SuiteCatalog,
}

/// A case's place in a [`Catalog`]. Ids sort by suite, then by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CaseId {
    pub suite: usize,
    pub case: usize,
}

/// All that the catalog knows of one case.
#[derive(Clone, Copy, Debug)]
pub struct Case<'a> {
    pub suite: &'a str,
    pub name: &'a str,
    pub signature: &'a Signature,
    pub traits: &'a Traits,
}

/// The name of the package in a suite's id.
pub fn package_of(suite: &str) -> &str {
    match suite.split_once("::") {
        Some((package, _target)) => package,
        None => suite,
    }
}

impl Catalog {
    /// The id of every case, in order.
    pub fn ids(&self) -> impl Iterator<Item = CaseId> {
        self.suites.iter().enumerate().flat_map(|(index, suite)| {
            (0..suite.catalog.cases.len()).map(move |case| CaseId { suite: index, case })
        })
    }

    pub fn case(&self, id: CaseId) -> Case<'_> {
        let Suite { id: suite, catalog } = &self.suites[id.suite];
        let case = &catalog.cases[id.case];
        Case {
            suite,
            name: &case.name,
            signature: catalog.signature(case),
            traits: catalog.traits(case),
        }
    }

    pub fn family(&self, id: CaseId) -> &str {
        &self.case(id).signature.family
    }

    /// Looks a case up by its suite's id and its name.
    pub fn find(&self, suite_id: &str, name: &str) -> Option<CaseId> {
        let suite = self.suites.iter().position(|suite| suite.id == suite_id)?;
        let case = self.suites[suite].catalog.position(name)?;
        Some(CaseId { suite, case })
    }

    /// How many cases all the suites have together.
    pub fn case_count(&self) -> usize {
        self.suites
            .iter()
            .map(|suite| suite.catalog.cases.len())
            .sum()
    }

    pub fn catalogs(&self) -> Vec<&SuiteCatalog> {
        self.suites.iter().map(|suite| &suite.catalog).collect()
    }

    /// The categories that at least one case is in.
    pub fn categories(&self) -> BTreeSet<&String> {
        let traits = self.suites.iter().flat_map(|suite| &suite.catalog.traits);
        traits.flat_map(|traits| &traits.categories).collect()
    }

    /// A hash that is equal for two sets of cases exactly when their suites, names and defaults are.
    pub fn fingerprint(&self, ids: impl Iterator<Item = CaseId>) -> String {
        // Results files store this and `merge` compares it, so the hashed bytes must not change.
        let mut hasher = Xxh3::new();
        let mut add_line = |text: &str| {
            hasher.update(text.as_bytes());
            hasher.update(b"\n");
        };
        for id in ids {
            let case = self.case(id);
            add_line(case.suite);
            add_line(case.name);
            // A name leaves out the keys that have their defaults, so its meaning depends on them.
            for key in &case.signature.keys {
                if let Some(default) = &key.default {
                    add_line(default);
                }
            }
        }
        format!("{:016x}", hasher.digest())
    }

    /// A catalog of one suite, `p::t`, with these cases.
    #[cfg(test)]
    pub fn of_names<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        Self {
            suites: vec![Suite {
                id: "p::t".into(),
                catalog: SuiteCatalog::from_names(names, []),
            }],
        }
    }
}
