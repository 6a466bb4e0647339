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
    /// Those that were asked for.
    pub selected: BTreeSet<String>,
    /// Those that were not.
    pub others: BTreeSet<String>,
    /// Those of the others that may have suites.
    pub others_with_suites: BTreeSet<String>,
}

impl Scope {
    /// Applies `-p`, `--workspace` and `--exclude` as cargo does. `defaults` hold without them.
    pub(super) fn narrow(
        mut self,
        cargo: &CargoArgs,
        defaults: BTreeSet<String>,
    ) -> Result<Self, Error> {
        let matching = |spec: &String| {
            let name = spec.split_once('@').map_or(spec.as_str(), |(name, _)| name);
            let pattern = Pattern::new(name).ok();
            let fits = |member: &&String| {
                pattern
                    .as_ref()
                    .is_some_and(|pattern| pattern.matches(member))
            };
            self.selected
                .iter()
                .filter(fits)
                .cloned()
                .collect::<BTreeSet<_>>()
        };
        if let Some(spec) = cargo.package.iter().find(|spec| matching(spec).is_empty()) {
            return Err(Error::NoPackage {
                spec: spec.clone(),
                members: self.selected.into_iter().collect(),
            });
        }
        let kept = match (cargo.workspace, &cargo.package[..]) {
            (true, _) => &self.selected - &cargo.exclude.iter().flat_map(matching).collect(),
            (false, []) => defaults,
            (false, specs) => specs.iter().flat_map(matching).collect(),
        };
        let dropped = &self.selected - &kept;
        self.others.extend(dropped.iter().cloned());
        self.others_with_suites.extend(dropped);
        Ok(Self {
            selected: kept,
            ..self
        })
    }

    /// Whether a suite in the lockfile is this command's business. One whose package has left the
    /// workspace is, unless only a part of the workspace is in view.
    pub fn holds(&self, suite: &str) -> bool {
        let package = package_of(suite);
        self.selected.contains(package)
            || self.others_with_suites.is_empty() && !self.others.contains(package)
    }

    pub(super) fn no_suite(&self) -> Error {
        let packages: Vec<_> = self.selected.iter().map(String::as_str).collect();
        Error::NoSuite {
            place: if packages.is_empty() {
                "this selection".into()
            } else {
                packages.join(", ")
            },
        }
    }
}
