//! The targets that cargo can build as tests, and the flags that build some of them.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::fmt;

use cargo_metadata::{Package, TargetKind};
use toml_edit::DocumentMut;

use super::features::Features;
use super::workspace::{self, Workspace};
use crate::args::CargoArgs;
use crate::error::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Library,
    Binary,
    Test,
    Example,
    Bench,
}

#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub package: &'a Package,
    pub cargo: &'a cargo_metadata::Target,
    pub kind: Kind,
    /// Whether it is an integration test with `harness = false`, as a suite is.
    pub could_be_suite: bool,
}

/// The targets of the selected packages.
pub struct Targets<'a> {
    all: Vec<Target<'a>>,
    args: &'a CargoArgs,
    /// Asked of cargo only if a target that matters has `required-features`.
    features: OnceCell<Features>,
}

impl<'a> Targets<'a> {
    pub fn new(workspace: &'a Workspace, args: &'a CargoArgs) -> Result<Self, Error> {
        let mut all = Vec::new();
        for package in workspace.selected() {
            let mut manifest = DocumentMut::new();
            if workspace::uses_runtime(package) {
                manifest = workspace::read_manifest(package.manifest_path.as_std_path())?;
            }
            for cargo in &package.targets {
                let Some(kind) = Kind::of(cargo) else {
                    continue;
                };
                let could_be_suite =
                    kind == Kind::Test && workspace::has_own_harness(&manifest, &cargo.name);
                all.push(Target {
                    package,
                    cargo,
                    kind,
                    could_be_suite,
                });
            }
        }
        Ok(Self {
            all,
            args,
            features: OnceCell::new(),
        })
    }

    /// Those that could hold a GPU test, since generated code names the runtime.
    pub fn with_runtime(&self) -> Vec<Target<'a>> {
        self.all
            .iter()
            .copied()
            .filter(|target| workspace::uses_runtime(target.package))
            .collect()
    }

    /// Those that could be suites, and whose features are on.
    pub fn candidates(&self) -> Result<Vec<Target<'a>>, Error> {
        let mut candidates = Vec::new();
        for target in self.all.iter().filter(|target| target.could_be_suite) {
            if self.lacking(target)?.is_empty() {
                candidates.push(*target);
            }
        }
        Ok(candidates)
    }

    /// Those of the target's `required-features` that are off.
    pub fn lacking<'t>(&self, target: &Target<'t>) -> Result<Vec<&'t str>, Error> {
        let required = &target.cargo.required_features;
        if required.is_empty() {
            return Ok(Vec::new());
        }
        let features = match self.features.get() {
            Some(features) => features,
            None => {
                let resolved = Features::resolve(self.args)?;
                self.features.get_or_init(|| resolved)
            }
        };
        let off = required
            .iter()
            .filter(|feature| !features.is_on(target.package, feature));
        Ok(off.map(String::as_str).collect())
    }

    /// Cargo's flags for building `wanted`, and as few others as can be.
    pub fn flags(&self, wanted: &[Target<'_>]) -> Result<Vec<String>, Error> {
        let mut flags = BTreeSet::new();
        for target in wanted {
            // A name means that target in every package, and is an error where its features are off.
            let mut can_be_named = true;
            for other in &self.all {
                if other.kind == target.kind && other.cargo.name == target.cargo.name {
                    can_be_named &= self.lacking(other)?.is_empty();
                }
            }
            let kind = target.kind.word();
            flags.insert(match target.kind {
                Kind::Library => "--lib".to_owned(),
                _ if can_be_named => format!("--{kind}={}", target.cargo.name),
                Kind::Bench => "--benches".to_owned(),
                _ => format!("--{kind}s"),
            });
        }
        Ok(flags.into_iter().collect())
    }
}

impl Target<'_> {
    /// The id that nextest gives its test binary.
    pub fn binary_id(&self) -> String {
        let package = &self.package.name;
        match self.kind {
            Kind::Library => package.to_string(),
            Kind::Test => format!("{package}::{}", self.cargo.name),
            kind => format!("{package}::{}/{}", kind.word(), self.cargo.name),
        }
    }

    pub fn crate_name(&self) -> String {
        self.cargo.name.replace('-', "_")
    }
}

impl fmt::Display for Target<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = self.kind.word();
        write!(
            f,
            "the {kind} target `{}` of {}",
            self.cargo.name, self.package.name
        )
    }
}

impl Kind {
    fn of(target: &cargo_metadata::Target) -> Option<Self> {
        Some(match target.kind.first()? {
            TargetKind::CustomBuild => return None,
            TargetKind::Bin => Self::Binary,
            TargetKind::Test => Self::Test,
            TargetKind::Example => Self::Example,
            TargetKind::Bench => Self::Bench,
            _ => Self::Library,
        })
    }

    /// As cargo's flags spell it.
    fn word(self) -> &'static str {
        match self {
            Self::Library => "lib",
            Self::Binary => "bin",
            Self::Test => "test",
            Self::Example => "example",
            Self::Bench => "bench",
        }
    }
}
