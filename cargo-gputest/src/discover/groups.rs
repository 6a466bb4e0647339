//! Which packages can be built together.
//!
//! One run of cargo builds the runtime once, with the features of all its packages, and the newest
//! major of wgpu then wins. So packages that choose different majors are built apart.

use std::collections::BTreeMap;

use cargo_metadata::Package;

use super::features::Features;
use super::major;
use super::workspace::{self, RUNTIME, Workspace};
use crate::args::CargoArgs;
use crate::error::Error;

/// Packages that one run of cargo builds.
pub struct BuildGroup<'a> {
    pub packages: Vec<&'a Package>,
    /// The user's flags, narrowed to these packages.
    pub cargo: CargoArgs,
    /// Their major of wgpu, or `None` if the selection did not have to be split.
    pub major: Option<u64>,
}

impl BuildGroup<'_> {
    pub fn holds(&self, package: &str) -> bool {
        self.packages.iter().any(|held| held.name == package)
    }

    pub fn names(&self) -> Vec<String> {
        let packages = self.packages.iter();
        packages.map(|package| package.name.to_string()).collect()
    }
}

/// Splits the selected packages by their major of wgpu. Most selections stay whole.
pub fn split<'a>(
    workspace: &'a Workspace,
    cargo: &CargoArgs,
) -> Result<Vec<BuildGroup<'a>>, Error> {
    let selected: Vec<&Package> = workspace.selected().collect();
    let whole = BuildGroup {
        packages: selected.clone(),
        cargo: cargo.clone(),
        major: None,
    };
    let mut users = selected.clone();
    users.retain(|package| workspace::uses_runtime(package));
    // The manifests settle the usual cases, and asking cargo would slow every run.
    if selected.len() < 2 || users.iter().all(|package| names_the_newest(package)) {
        return Ok(vec![whole]);
    }
    // Whatever keeps cargo from answering stops the build too, which reports it in full.
    let together = majors_turned_on(cargo).unwrap_or_default();
    let [newest, _another, ..] = together[..] else {
        return Ok(vec![whole]);
    };

    // Packages without the runtime are left out: they have no suite, but may turn on its features.
    let mut by_major: BTreeMap<u64, Vec<&Package>> = BTreeMap::new();
    for package in users {
        let alone = majors_turned_on(&narrowed(cargo, &[package], &selected))?;
        // A package that chooses none, such as a library of cases, follows the others.
        let major = alone.first().copied().unwrap_or(newest);
        by_major.entry(major).or_default().push(package);
    }
    if by_major.keys().all(|&major| major == newest) {
        return Ok(vec![whole]);
    }
    let mut groups = Vec::new();
    for (major, packages) in by_major {
        groups.push(BuildGroup {
            cargo: narrowed(cargo, &packages, &selected),
            packages,
            major: Some(major),
        });
    }
    Ok(groups)
}

/// Gives the majors whose features are on in a build with these flags, newest first.
pub fn majors_turned_on(cargo: &CargoArgs) -> Result<Vec<u64>, Error> {
    let features = Features::resolve(cargo)?;
    Ok(major::asked_for_by(&features.of(RUNTIME)))
}

/// Whether the package's manifest asks for the newest major, which no other feature can outdo.
fn names_the_newest(package: &Package) -> bool {
    for dependency in &package.dependencies {
        let is_always_on = !dependency.optional && dependency.target.is_none();
        if dependency.name != RUNTIME || !is_always_on {
            continue;
        }
        let mut features: Vec<&str> = dependency.features.iter().map(String::as_str).collect();
        if dependency.uses_default_features {
            features.push("default");
        }
        if major::asked_for_by(&features).first() == major::SUPPORTED.first() {
            return true;
        }
    }
    false
}

/// Gives the flags that build only `packages`, as they would be built among all that are `selected`.
fn narrowed(cargo: &CargoArgs, packages: &[&Package], selected: &[&Package]) -> CargoArgs {
    let mut features = Vec::new();
    for list in &cargo.features {
        // Cargo refuses a feature that none of its packages has.
        for feature in list.split([',', ' ']) {
            let has_it = |package: &&Package| has_feature(package, feature);
            let is_for_others = selected.iter().any(has_it) && !packages.iter().any(has_it);
            if !feature.is_empty() && !is_for_others {
                features.push(feature.to_owned());
            }
        }
    }
    // A name could mean a dependency too, and an id cannot.
    let ids = packages.iter().map(|package| package.id.repr.clone());
    CargoArgs {
        package: ids.collect(),
        workspace: false,
        exclude: Vec::new(),
        features,
        ..cargo.clone()
    }
}

/// Whether `--features` would take this for the package. It is `name`, or `owner/name` where the
/// owner is the package or one of its dependencies.
fn has_feature(package: &Package, feature: &str) -> bool {
    let Some((owner, _name)) = feature.split_once('/') else {
        return package.features.contains_key(feature);
    };
    let owner = owner.trim_end_matches('?');
    let is_a_dependency = package.dependencies.iter().any(|dependency| {
        let name_in_manifest = dependency.rename.as_ref().unwrap_or(&dependency.name);
        name_in_manifest == owner
    });
    package.name == owner || is_a_dependency
}
