//! Which cargo features are on, for a build with the user's flags.

use std::collections::BTreeSet;
use std::process::{Command, Stdio};

use cargo_metadata::Package;

use crate::args::CargoArgs;
use crate::error::Error;
use crate::interrupt;

/// The features that are on in the selected packages and in their direct dependencies.
pub struct Features {
    /// A selected package, that package or one of its dependencies, and a feature of the latter.
    on: BTreeSet<[String; 3]>,
}

impl Features {
    /// Asks `cargo tree`, which resolves features as a build does. `cargo metadata` would join those
    /// of the whole workspace.
    pub fn resolve(args: &CargoArgs) -> Result<Self, Error> {
        let args = CargoArgs {
            release: false,
            profile: None,
            target_dir: None,
            ..args.clone()
        };
        let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
        command.args([
            "tree",
            "--depth=1",
            "--no-dedupe",
            "--prefix=depth",
            "--color=never",
        ]);
        command
            .arg("--format= {p} |{f}")
            .args(args.flags("--profile"))
            .stderr(Stdio::piped());
        let output = interrupt::output(&mut command).map_err(Error::system("run cargo"))?;
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr);
            return Err(Error::Workspace(
                said.trim().trim_start_matches("error: ").to_owned(),
            ));
        }
        Ok(Self::parse(&String::from_utf8_lossy(&output.stdout)))
    }

    fn parse(tree: &str) -> Self {
        let mut on = BTreeSet::new();
        let mut selected = "";
        for (described, features) in tree.lines().filter_map(|line| line.rsplit_once('|')) {
            let [depth, name, ..] = described.split(' ').collect::<Vec<_>>()[..] else {
                continue;
            };
            if depth == "0" {
                selected = name;
            }
            for feature in features.split(',') {
                on.insert([selected, name, feature].map(str::to_owned));
            }
        }
        Self { on }
    }

    /// `feature` is as `required-features` spells it: the package's own, or `dependency/feature`.
    pub fn is_on(&self, package: &Package, feature: &str) -> bool {
        let (owner, feature) = feature.split_once('/').unwrap_or((&package.name, feature));
        let renamed = package
            .dependencies
            .iter()
            .find(|it| it.rename.as_deref() == Some(owner));
        let owner = renamed.map_or(owner, |dependency| &dependency.name);
        self.on
            .contains(&[package.name.as_str(), owner, feature].map(str::to_owned))
    }
}
