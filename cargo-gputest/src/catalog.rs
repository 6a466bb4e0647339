//! The cases of every suite in play.

use std::collections::BTreeSet;

use gputest_metadata::catalog::{Signature, SuiteCatalog, Traits};
use xxhash_rust::xxh3::Xxh3;

/// Suites in order of their ids.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    pub suites: Vec<Suite>,
}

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

/// The package in a suite's id.
pub fn package_of(suite: &str) -> &str {
    suite.split_once("::").map_or(suite, |(package, _)| package)
}

impl Catalog {
    pub fn ids(&self) -> impl Iterator<Item = CaseId> {
        let cases_of = |(suite, found): (usize, &Suite)| {
            (0..found.catalog.cases.len()).map(move |case| CaseId { suite, case })
        };
        self.suites.iter().enumerate().flat_map(cases_of)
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

    pub fn find(&self, suite: &str, name: &str) -> Option<CaseId> {
        let suite = self.suites.iter().position(|found| found.id == suite)?;
        Some(CaseId {
            suite,
            case: self.suites[suite].catalog.position(name)?,
        })
    }

    pub fn catalogs(&self) -> Vec<&SuiteCatalog> {
        self.suites.iter().map(|suite| &suite.catalog).collect()
    }

    pub fn categories(&self) -> BTreeSet<&String> {
        let traits = self.suites.iter().flat_map(|suite| &suite.catalog.traits);
        traits.flat_map(|traits| &traits.categories).collect()
    }

    /// Equal for two sets of cases exactly when their suites, names and defaults are.
    pub fn fingerprint(&self, ids: impl Iterator<Item = CaseId>) -> String {
        let mut hasher = Xxh3::new();
        for case in ids.map(|id| self.case(id)) {
            let defaults = case
                .signature
                .keys
                .iter()
                .filter_map(|key| key.default.as_deref());
            for part in [case.suite, case.name].into_iter().chain(defaults) {
                hasher.update(part.as_bytes());
                hasher.update(b"\n");
            }
        }
        format!("{:016x}", hasher.digest())
    }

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
