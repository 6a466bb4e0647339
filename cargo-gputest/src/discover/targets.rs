//! The targets that cargo can build as tests, and the flags that build some of them.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::fmt;

use cargo_metadata::{Package, TargetKind};
use toml_edit::DocumentMut;

use super::features::Features;
use super::groups::{self, BuildGroup};
use super::unit_tests;
use super::workspace::{self, Workspace};
use crate::args::CargoArgs;
use crate::error::Error;

/// The kinds of target that cargo's flags tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Library,
    Binary,
    Test,
    Example,
    Bench,
}

/// One target of a package.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub package: &'a Package,
    /// What cargo's metadata says of the target.
    pub cargo: &'a cargo_metadata::Target,
    pub kind: Kind,
    /// Whether it is an integration test with `harness = false`, or seems to have GPU unit tests.
    pub could_be_suite: bool,
}

/// The targets of the selected packages.
pub struct Targets<'a> {
    all: Vec<Target<'a>>,
    groups: Vec<BuildGroup<'a>>,
    /// Cargo is asked for these only if a target that matters has `required-features`.
    features: OnceCell<Features>,
}

/// One run of cargo.
pub struct Invocation<'a> {
    pub group: &'a BuildGroup<'a>,
    /// The flags that name its targets.
    pub flags: Vec<String>,
}

impl<'a> Targets<'a> {
    pub fn new(workspace: &'a Workspace, args: &CargoArgs) -> Result<Self, Error> {
        let mut all = Vec::new();
        for package in workspace.selected() {
            // Without the runtime no target is a suite, whatever the manifest says of its harness.
            let manifest = if workspace::uses_runtime(package) {
                workspace::read_manifest(package.manifest_path.as_std_path())?
            } else {
                DocumentMut::new()
            };
            for cargo in &package.targets {
                let Some(kind) = Kind::from_cargo(cargo) else {
                    continue;
                };
                let could_be_suite = match kind {
                    Kind::Test => workspace::has_own_harness(&manifest, &cargo.name),
                    Kind::Library | Kind::Binary => unit_tests::may_hold_cases(package, cargo),
                    Kind::Example | Kind::Bench => false,
                };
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
            groups: groups::split(workspace, args)?,
            features: OnceCell::new(),
        })
    }

    /// Gives the targets that could hold a GPU test, whose generated code names the runtime.
    pub fn with_runtime(&self) -> Vec<Target<'a>> {
        self.all
            .iter()
            .copied()
            .filter(|target| workspace::uses_runtime(target.package))
            .collect()
    }

    /// Gives the targets that could be suites, and whose features are on.
    pub fn candidates(&self) -> Result<Vec<Target<'a>>, Error> {
        let mut candidates = Vec::new();
        for target in self.all.iter().filter(|target| target.could_be_suite) {
            if self.missing_features(target)?.is_empty() {
                candidates.push(*target);
            }
        }
        Ok(candidates)
    }

    /// Gives those of the target's `required-features` that are off.
    pub fn missing_features<'t>(&self, target: &Target<'t>) -> Result<Vec<&'t str>, Error> {
        let mut missing = Vec::new();
        for feature in &target.cargo.required_features {
            if !self.features()?.is_on(target.package, feature) {
                missing.push(feature.as_str());
            }
        }
        Ok(missing)
    }

    fn features(&self) -> Result<&Features, Error> {
        if let Some(features) = self.features.get() {
            return Ok(features);
        }
        let mut resolved = Features::default();
        for group in &self.groups {
            resolved.extend(Features::resolve(&group.cargo)?);
        }
        Ok(self.features.get_or_init(|| resolved))
    }

    /// Gives the package's major of wgpu, or `None` if all packages are built together.
    pub fn major_of(&self, package: &str) -> Option<u64> {
        self.groups.iter().find(|group| group.holds(package))?.major
    }

    /// Gives the runs of cargo that build `wanted`: one for each major of wgpu among them.
    pub fn invocations(&self, wanted: &[Target<'_>]) -> Result<Vec<Invocation<'_>>, Error> {
        let mut invocations = Vec::new();
        for group in &self.groups {
            let mut own = wanted.to_vec();
            own.retain(|target| group.holds(&target.package.name));
            if !own.is_empty() {
                let flags = self.flags(&own)?;
                invocations.push(Invocation { group, flags });
            }
        }
        Ok(invocations)
    }

    /// Gives cargo's flags for building `wanted`, and as few others as can be.
    fn flags(&self, wanted: &[Target<'_>]) -> Result<Vec<String>, Error> {
        let mut flags = BTreeSet::new();
        for target in wanted {
            let can_be_named = self.can_be_named(target)?;
            let kind = target.kind.flag_name();
            let flag = match target.kind {
                Kind::Library => "--lib".to_owned(),
                _ if can_be_named => format!("--{kind}={}", target.cargo.name),
                // The flag for all targets of a kind passes over those whose features are off.
                Kind::Bench => "--benches".to_owned(),
                _ => format!("--{kind}s"),
            };
            flags.insert(flag);
        }
        Ok(flags.into_iter().collect())
    }

    /// Whether cargo would take the target's name. A name means that target in every package, and is
    /// an error where its features are off.
    fn can_be_named(&self, target: &Target<'_>) -> Result<bool, Error> {
        for other in &self.all {
            let has_same_name = other.kind == target.kind && other.cargo.name == target.cargo.name;
            if has_same_name && !self.missing_features(other)?.is_empty() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl Target<'_> {
    /// Gives the id that nextest gives its test binary.
    pub fn binary_id(&self) -> String {
        let package = &self.package.name;
        match self.kind {
            Kind::Library => package.to_string(),
            Kind::Test => format!("{package}::{}", self.cargo.name),
            kind => format!("{package}::{}/{}", kind.flag_name(), self.cargo.name),
        }
    }

    /// Gives the name that the compiler knows the target by.
    pub fn crate_name(&self) -> String {
        self.cargo.name.replace('-', "_")
    }
}

impl fmt::Display for Target<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = self.kind.flag_name();
        write!(
            f,
            "the {kind} target `{}` of {}",
            self.cargo.name, self.package.name
        )
    }
}

impl Kind {
    /// Gives `None` for a build script, which cannot be built as a test.
    fn from_cargo(target: &cargo_metadata::Target) -> Option<Self> {
        match target.kind.first()? {
            TargetKind::CustomBuild => None,
            TargetKind::Bin => Some(Self::Binary),
            TargetKind::Test => Some(Self::Test),
            TargetKind::Example => Some(Self::Example),
            TargetKind::Bench => Some(Self::Bench),
            // All the others are crate types, such as `cdylib` and `proc-macro`.
            _ => Some(Self::Library),
        }
    }

    /// Gives the kind's name as cargo's flags spell it.
    fn flag_name(self) -> &'static str {
        match self {
            Self::Library => "lib",
            Self::Binary => "bin",
            Self::Test => "test",
            Self::Example => "example",
            Self::Bench => "bench",
        }
    }
}
