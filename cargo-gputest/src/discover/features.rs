//! Which cargo features are on, for a build with the user's flags.

use std::collections::BTreeSet;
use std::process::{Command, Stdio};

use cargo_metadata::Package;

use super::workspace;
use crate::args::CargoArgs;
use crate::error::Error;
use crate::interrupt;

/// The features that are on in the selected packages and in their direct dependencies.
#[derive(Default)]
pub struct Features {
    enabled: BTreeSet<EnabledFeature>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct EnabledFeature {
    /// The selected package in whose build the feature is on.
    package: String,
    /// The package that has the feature: the selected one, or one of its dependencies.
    owner: String,
    name: String,
}

impl Features {
    /// Asks `cargo tree`, which resolves features as a build does. `cargo metadata` would join those
    /// of the whole workspace.
    pub fn resolve(args: &CargoArgs) -> Result<Self, Error> {
        // `cargo tree` refuses the flags that concern only compiling.
        let args = CargoArgs {
            release: false,
            profile: None,
            target_dir: None,
            ..args.clone()
        };
        let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
        command
            .args(["tree", "--depth=1", "--no-dedupe", "--prefix=depth"])
            .args(["--color=never", "--format= {p} |{f}"])
            .args(args.flags("--profile"))
            .stderr(Stdio::piped());
        let output = interrupt::output(&mut command).map_err(Error::system("run cargo"))?;
        Ok(Self::parse(&workspace::stdout_of_cargo(output)?))
    }

    /// Reads lines such as `1 wgpu v31.0.0 |gles,vulkan`, in which the first number is the depth.
    fn parse(tree: &str) -> Self {
        let mut enabled = BTreeSet::new();
        let mut selected = "";
        for line in tree.lines() {
            let Some((description, features)) = line.rsplit_once('|') else {
                continue;
            };
            let words: Vec<&str> = description.split(' ').collect();
            let [depth, owner, ..] = words[..] else {
                continue;
            };
            // Each selected package is the root of a tree, and its dependencies follow it.
            if depth == "0" {
                selected = owner;
            }
            for feature in features.split(',') {
                enabled.insert(EnabledFeature {
                    package: selected.to_owned(),
                    owner: owner.to_owned(),
                    name: feature.to_owned(),
                });
            }
        }
        Self { enabled }
    }

    /// Adds the features of a build of other packages.
    pub fn extend(&mut self, other: Self) {
        self.enabled.extend(other.enabled);
    }

    /// Gives the features of `owner` that are on, in the build of any package.
    pub fn of(&self, owner: &str) -> Vec<&str> {
        self.enabled
            .iter()
            .filter(|feature| feature.owner == owner)
            .map(|feature| feature.name.as_str())
            .collect()
    }

    /// Whether a feature is on in the build of `package`. It is spelled as in `required-features`:
    /// the package's own, or `dependency/feature`.
    pub fn is_on(&self, package: &Package, feature: &str) -> bool {
        let (mut owner, name) = feature.split_once('/').unwrap_or((&package.name, feature));
        // The manifest may have its own name for a dependency, and the tree has the real one.
        let renamed = package
            .dependencies
            .iter()
            .find(|dependency| dependency.rename.as_deref() == Some(owner));
        if let Some(dependency) = renamed {
            owner = &dependency.name;
        }
        self.enabled.contains(&EnabledFeature {
            package: package.name.to_string(),
            owner: owner.to_owned(),
            name: name.to_owned(),
        })
    }
}
