//! Which part of the workspace was asked for.

use std::collections::BTreeSet;

use gputest_metadata::filter::Pattern;
use serde::{Deserialize, Serialize};

use crate::args::CargoArgs;
use crate::catalog::package_of;
use crate::error::Error;

/// The workspace's packages, by name. Archives store it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Scope {
    /// The packages that were asked for.
    pub selected: BTreeSet<String>,
    /// The packages that were not asked for.
    pub others: BTreeSet<String>,
    /// The packages that were not asked for, and that may have suites.
    pub others_with_suites: BTreeSet<String>,
}

impl Scope {
    /// Applies `-p`, `--workspace` and `--exclude` as cargo does. `defaults` hold without them.
    pub(super) fn narrow(
        mut self,
        cargo: &CargoArgs,
        defaults: BTreeSet<String>,
    ) -> Result<Self, Error> {
        let mut named = BTreeSet::new();
        for spec in &cargo.package {
            let packages = self.matching(spec);
            if packages.is_empty() {
                return Err(Error::NoPackage {
                    spec: spec.clone(),
                    members: self.selected.into_iter().collect(),
                });
            }
            named.extend(packages);
        }

        let kept = if cargo.workspace {
            let excluded = cargo
                .exclude
                .iter()
                .flat_map(|spec| self.matching(spec))
                .collect();
            &self.selected - &excluded
        } else if cargo.package.is_empty() {
            defaults
        } else {
            named
        };
        for package in self.selected.difference(&kept) {
            self.others.insert(package.clone());
            self.others_with_suites.insert(package.clone());
        }
        self.selected = kept;
        Ok(self)
    }

    /// Finds the selected packages that a spec names, such as `kernels`, `k*` or `kernels@1.0`.
    fn matching(&self, spec: &str) -> Vec<String> {
        // The members of a workspace have distinct names, so the version adds nothing.
        let (name, _version) = spec.split_once('@').unwrap_or((spec, ""));
        let Ok(pattern) = Pattern::new(name) else {
            return Vec::new();
        };
        self.selected
            .iter()
            .filter(|package| pattern.matches(package))
            .cloned()
            .collect()
    }

    /// Whether a suite that a stored file names is this command's business.
    pub fn holds(&self, suite: &str) -> bool {
        let package = package_of(suite);
        if self.selected.contains(package) {
            return true;
        }
        // A package that has left the workspace is the business of a command that sees every suite.
        let has_left = !self.others.contains(package);
        has_left && self.others_with_suites.is_empty()
    }

    /// Makes the error for finding no suite in the selected packages.
    pub(super) fn no_suite_error(&self) -> Error {
        let packages: Vec<&str> = self.selected.iter().map(String::as_str).collect();
        let place = if packages.is_empty() {
            "this selection".to_owned()
        } else {
            packages.join(", ")
        };
        Error::NoSuite { place }
    }
}
