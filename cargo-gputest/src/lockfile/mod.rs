//! `gputest.lock`: every suite's case names, with their categories and the defaults that they imply.

mod drift;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use gputest_metadata::catalog::SuiteCatalog;
use gputest_metadata::category;
use gputest_metadata::name::{self, Name};

pub use drift::Drift;

use crate::catalog::Catalog;
use crate::error::Error;
use crate::files;

pub const FILE_NAME: &str = "gputest.lock";

const FORMAT: u32 = 1;
const HEADER: &str = "# Written by `cargo gputest lock`. Each line is a case, then its categories.";
const DEFAULT_PREFIX: &str = "@default";

/// No line depends on another, and there is no count or checksum, so git can merge two edits.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lockfile {
    pub suites: BTreeMap<String, LockedSuite>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LockedSuite {
    /// Each of the form `FAMILY(key=default)`.
    defaults: BTreeSet<String>,
    /// From the name to its categories, as the line has them.
    cases: BTreeMap<String, String>,
}

impl LockedSuite {
    fn of(catalog: &SuiteCatalog) -> Self {
        let categories: Vec<_> = catalog
            .traits
            .iter()
            .map(|traits| category::in_order(&traits.categories).join(" "))
            .collect();
        let defaults = catalog.signatures.iter().flat_map(|signature| {
            let keys = signature.keys.iter();
            keys.filter_map(|key| {
                Some(name::join(
                    &signature.family,
                    [(&*key.name, key.default.as_deref()?)],
                ))
            })
        });
        let cases = catalog
            .cases
            .iter()
            .map(|case| (case.name.clone(), categories[case.traits].clone()));
        Self {
            defaults: defaults.collect(),
            cases: cases.collect(),
        }
    }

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
    pub fn of(catalog: &Catalog) -> Self {
        let suites = catalog
            .suites
            .iter()
            .map(|suite| (suite.id.clone(), LockedSuite::of(&suite.catalog)));
        Self {
            suites: suites.collect(),
        }
    }

    /// Reads the file in `root`, where there is one.
    pub fn load(root: &Path) -> Result<Option<Self>, Error> {
        let path = root.join(FILE_NAME);
        files::read_if_present(&path)?
            .map(|text| Self::parse(&text, &path))
            .transpose()
    }

    /// Takes lines in any order and more than once, as a union merge leaves them.
    fn parse(text: &str, path: &Path) -> Result<Self, Error> {
        let broken = |line, problem: &dyn fmt::Display| Error::LockBroken {
            path: path.to_owned(),
            line,
            problem: problem.to_string(),
        };
        let numbered = || (1..).zip(text.lines().map(str::trim));
        let is_marker = |line: &str| {
            ["<<<<<<<", "=======", ">>>>>>>"]
                .iter()
                .any(|mark| line.starts_with(mark))
        };
        if let Some((number, _)) = numbered().find(|(_, line)| is_marker(line)) {
            return Err(broken(number, &"a merge conflict has not been resolved"));
        }
        let mut lines = numbered().filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        let (number, first) = lines.next().unwrap_or((1, ""));
        match first
            .strip_prefix("format")
            .and_then(|version| version.trim().parse().ok())
        {
            Some(FORMAT) => {}
            Some(found) if found > FORMAT => {
                return Err(Error::NewerFormat {
                    path: path.to_owned(),
                    found,
                    known: FORMAT,
                });
            }
            _ => {
                return Err(broken(
                    number,
                    &format_args!("the first line should be `format {FORMAT}`"),
                ));
            }
        }

        let mut lockfile = Self::default();
        let mut suite = None;
        for (number, line) in lines {
            if let Some(id) = line
                .strip_prefix('[')
                .and_then(|rest| rest.strip_suffix(']'))
            {
                suite = Some(lockfile.suites.entry(id.trim().to_owned()).or_default());
                continue;
            }
            let suite = suite
                .as_mut()
                .ok_or_else(|| broken(number, &"a case comes before any [suite]"))?;
            let default = line.strip_prefix(DEFAULT_PREFIX);
            let mut words = default.unwrap_or(line).split_whitespace();
            let name = words.next().unwrap_or_default();
            Name::parse(name).map_err(|problem| broken(number, &problem))?;
            let categories: Vec<_> = words.collect();
            categories
                .iter()
                .try_for_each(|word| category::check_name(word))
                .map_err(|e| broken(number, &e))?;
            if default.is_some() {
                suite.defaults.insert(name.to_owned());
            } else {
                suite.cases.insert(name.to_owned(), categories.join(" "));
            }
        }
        Ok(lockfile)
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
                writeln!(
                    f,
                    "{name}{}{categories}",
                    if categories.is_empty() { "" } else { " " }
                )?;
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
        Lockfile::parse(text, Path::new(FILE_NAME))
    }

    #[test]
    fn format_1_opens_whole() {
        assert_eq!(
            parse(FORMAT_1)
                .unwrap()
                .to_string()
                .lines()
                .collect::<Vec<_>>(),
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
