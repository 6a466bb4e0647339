//! `gputest.lock`: every suite's case names, with their categories and the defaults that they imply.

mod drift;
mod parse;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use gputest_metadata::catalog::SuiteCatalog;
use gputest_metadata::category;
use gputest_metadata::name;

pub use drift::Drift;

use crate::catalog::{Catalog, package_of};
use crate::error::Error;
use crate::files;

pub const FILE_NAME: &str = "gputest.lock";

const FORMAT: u32 = 1;
const HEADER: &str = "# Written by `cargo gputest lock`. Each line is a case, then its categories.";
const DEFAULT_PREFIX: &str = "@default";

/// The contents of the file. No line depends on another, and there is no count or checksum, so git can merge two edits.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lockfile {
    pub suites: BTreeMap<String, LockedSuite>,
}

/// The lines under one `[suite]`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LockedSuite {
    /// The defaults of keys, each of the form `FAMILY(key=default)`.
    defaults: BTreeSet<String>,
    /// Each case's categories as its line has them, by the case's name.
    cases: BTreeMap<String, String>,
}

impl LockedSuite {
    fn from_catalog(catalog: &SuiteCatalog) -> Self {
        let mut defaults = BTreeSet::new();
        for signature in &catalog.signatures {
            for key in &signature.keys {
                if let Some(default) = key.default.as_deref() {
                    defaults.insert(name::join(
                        &signature.family,
                        [(key.name.as_str(), default)],
                    ));
                }
            }
        }
        // Many cases share their traits, so each list of categories is spelled out only once.
        let categories: Vec<String> = catalog
            .traits
            .iter()
            .map(|traits| category::in_order(&traits.categories).join(" "))
            .collect();
        let cases = catalog
            .cases
            .iter()
            .map(|case| (case.name.clone(), categories[case.traits].clone()))
            .collect();
        Self { defaults, cases }
    }

    /// Makes a catalog with the same names and defaults, against which terms can be tried.
    pub fn to_catalog(&self) -> SuiteCatalog {
        SuiteCatalog::from_names(
            self.cases.keys().map(String::as_str),
            self.defaults.iter().map(String::as_str),
        )
    }

    pub fn case_count(&self) -> usize {
        self.cases.len()
    }
}

impl Lockfile {
    pub fn from_catalog(catalog: &Catalog) -> Self {
        let mut suites = BTreeMap::new();
        for suite in &catalog.suites {
            suites.insert(suite.id.clone(), LockedSuite::from_catalog(&suite.catalog));
        }
        Self { suites }
    }

    /// Reads the file in `root`, where there is one.
    pub fn load(root: &Path) -> Result<Option<Self>, Error> {
        let path = root.join(FILE_NAME);
        let Some(text) = files::read_if_present(&path)? else {
            return Ok(None);
        };
        Ok(Some(parse::parse(&text, &path)?))
    }

    /// Whether it holds a suite of this package.
    pub fn has_package(&self, package: &str) -> bool {
        self.suites.keys().any(|id| package_of(id) == package)
    }

    pub fn case_count(&self) -> usize {
        self.suites.values().map(LockedSuite::case_count).sum()
    }
}

impl fmt::Display for Lockfile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{HEADER}\nformat {FORMAT}")?;
        for (id, suite) in &self.suites {
            writeln!(f, "\n[{id}]")?;
            for default in &suite.defaults {
                writeln!(f, "{DEFAULT_PREFIX} {default}")?;
            }
            for (name, categories) in &suite.cases {
                if categories.is_empty() {
                    writeln!(f, "{name}")?;
                } else {
                    writeln!(f, "{name} {categories}")?;
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::results::samples::property_tests;

    const FORMAT_1: &str = include_str!("../../tests/formats/format-1.lock");

    pub(super) fn parse(text: &str) -> Result<Lockfile, Error> {
        parse::parse(text, Path::new(FILE_NAME))
    }

    #[test]
    fn format_1_opens_whole() {
        let written = parse(FORMAT_1).unwrap().to_string();
        assert_eq!(
            Vec::from_iter(written.lines()),
            Vec::from_iter(FORMAT_1.lines())
        );
    }

    #[test]
    fn line_endings_spaces_and_repeated_lines_change_nothing() {
        let untidy = FORMAT_1.replace(' ', " \t").replace('\n', " \r\n\r\n  ")
            + FORMAT_1.lines().last().unwrap();
        assert_eq!(parse(&untidy).unwrap(), parse(FORMAT_1).unwrap());
    }

    #[test]
    fn a_broken_file_is_refused_with_its_line() {
        for (text, message) in [
            ("", "gputest.lock:1: the first line should be `format 1`"),
            ("format 2\nanything", "has format 2"),
            (
                "format 1\n[a::b]\n<<<<<<< HEAD\nx",
                "gputest.lock:3: a merge conflict",
            ),
            ("format 1\nrelu", "gputest.lock:2: a case comes before"),
            (
                "format 1\n[a::b]\nrelu(n=1",
                "gputest.lock:3: a name has the form",
            ),
        ] {
            let error = parse(text).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
    }

    proptest! {
        #![proptest_config(property_tests(1000))]

        #[test]
        fn any_text_is_refused_with_its_line_or_survives_being_written(
            lines in prop::collection::vec(
                prop_oneof![
                    4 => r"(@default )?[ab_é](\((n=[12],|ne=\[1,2\],)?v=[a-c.|]\))?( smoke|\t x-1){0,2}",
                    1 => r"\[ ?[a:# \]\[]{0,4}\]",
                    1 => r"[a1@#=,() \[\]\r]{0,8}|\PC{0,4}",
                ],
                0..6,
            ),
        ) {
            match parse(&format!("format 1\n[p::t]\n{}", lines.join("\n"))) {
                Ok(lockfile) => {
                    prop_assert_eq!(&parse(&lockfile.to_string())?, &lockfile);
                    for suite in lockfile.suites.values() {
                        prop_assert_eq!(suite.to_catalog().cases.len(), suite.case_count());
                    }
                }
                Err(error) => prop_assert!(matches!(error, Error::LockBroken { line: 3.., .. }), "{error}"),
            }
        }
    }
}
