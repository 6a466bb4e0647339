//! What cargo says about the workspace.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::{Output, Stdio};

use cargo_metadata::semver::{Version, VersionReq};
use cargo_metadata::{Metadata, MetadataCommand, Package, Target};
use toml_edit::{DocumentMut, Item};
use tracing::{debug, debug_span};

use super::Scope;
use crate::args::CargoArgs;
use crate::error::Error;
use crate::terminal::trace::Stage;
use crate::{files, interrupt};

/// The package that a suite depends on.
pub const RUNTIME: &str = "gputest-runtime";

/// The major version of wgpu whose types the runtime takes and gives.
const WGPU_MAJOR: u64 = 31;

/// A cargo workspace, and the part of it that was asked for.
pub struct Workspace {
    pub metadata: Metadata,
    /// The metadata as cargo printed it, which nextest takes.
    pub json: String,
    pub scope: Scope,
}

impl Workspace {
    /// Runs `cargo metadata`, and applies the flags that select packages.
    pub fn read(cargo: &CargoArgs) -> Result<Self, Error> {
        let _stage = Stage::enter(debug_span!("workspace"));
        let json = metadata_json(cargo)?;
        let metadata =
            MetadataCommand::parse(&json).map_err(|cause| Error::Workspace(cause.to_string()))?;

        let members = metadata.workspace_packages();
        let everything = Scope {
            selected: names_of(&members),
            ..Scope::default()
        };
        let defaults = names_of(&metadata.workspace_default_packages());
        let mut scope = everything.narrow(cargo, defaults)?;
        for member in members {
            if !uses_runtime(member) {
                scope.others_with_suites.remove(member.name.as_str());
            }
        }
        debug!(root = ?metadata.workspace_root, selected = ?scope.selected, "read the workspace");
        Ok(Self {
            metadata,
            json,
            scope,
        })
    }

    pub fn root(&self) -> &Path {
        self.metadata.workspace_root.as_std_path()
    }

    /// Gives the packages that were asked for.
    pub fn selected(&self) -> impl Iterator<Item = &Package> {
        let members = self.metadata.workspace_packages().into_iter();
        members.filter(|package| self.scope.selected.contains(package.name.as_str()))
    }

    /// Whether any member, selected or not, has a target that could be a suite.
    pub fn has_suites(&self) -> Result<bool, Error> {
        for package in self.metadata.workspace_packages() {
            let manifest = read_manifest(package.manifest_path.as_std_path())?;
            let could_be_suite = |target: &Target| has_own_harness(&manifest, &target.name);
            if uses_runtime(package) && package.targets.iter().any(could_be_suite) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Gives a diagnosis if a selected package depends on a wgpu whose types are not the runtime's.
    pub fn other_wgpu(&self) -> Option<String> {
        for package in self.selected().filter(|package| uses_runtime(package)) {
            let wgpu = package
                .dependencies
                .iter()
                .find(|dependency| dependency.name == "wgpu");
            if let Some(wgpu) = wgpu
                && !allows_our_wgpu(&wgpu.req)
            {
                return Some(format!(
                    "{} depends on wgpu {}, but {RUNTIME} is built on wgpu {WGPU_MAJOR}, and the types of \
                     two major versions never match. Move the crate to wgpu {WGPU_MAJOR}, or test its WGSL \
                     through `gpu.kernel(..)` and `gputest_runtime::wgpu` alone",
                    package.name, wgpu.req
                ));
            }
        }
        None
    }
}

fn metadata_json(cargo: &CargoArgs) -> Result<String, Error> {
    let mut metadata = MetadataCommand::new();
    metadata.no_deps();
    if let Some(path) = &cargo.manifest_path {
        metadata.manifest_path(path);
    }
    if let Some(directory) = &cargo.target_dir {
        // `cargo metadata` has no flag for this.
        metadata.env("CARGO_TARGET_DIR", directory);
    }
    // We run the command ourselves, so that it ends if we are killed.
    let mut command = metadata.cargo_command();
    command.stderr(Stdio::piped());
    let output = interrupt::output(&mut command)
        .map_err(|cause| Error::Workspace(format!("cannot run cargo: {cause}")))?;
    stdout_of_cargo(output)
}

/// Gives what a cargo command printed, or its complaint as an error.
pub(super) fn stdout_of_cargo(output: Output) -> Result<String, Error> {
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        // We print a label of our own before it.
        let message = stderr.trim().trim_start_matches("error: ");
        return Err(Error::Workspace(message.to_owned()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn names_of(packages: &[&Package]) -> BTreeSet<String> {
    packages
        .iter()
        .map(|package| package.name.to_string())
        .collect()
}

fn allows_our_wgpu(requirement: &VersionReq) -> bool {
    // The first test is for such as `31.2`, and the second for such as `*` and `>=29`.
    let names_our_major = requirement
        .comparators
        .iter()
        .any(|bound| bound.major == WGPU_MAJOR);
    names_our_major || requirement.matches(&Version::new(WGPU_MAJOR, 0, 99))
}

/// Reads a Cargo.toml in a form that keeps its comments and layout.
pub fn read_manifest(path: &Path) -> Result<DocumentMut, Error> {
    files::read(path)?
        .parse()
        .map_err(|cause| Error::Workspace(format!("{}: {cause}", path.display())))
}

/// Whether the package's targets can hold GPU tests.
pub fn uses_runtime(package: &Package) -> bool {
    package.name == RUNTIME || depends_on(package, RUNTIME)
}

/// Whether the package has a dependency of this name, of any kind.
pub fn depends_on(package: &Package, name: &str) -> bool {
    package
        .dependencies
        .iter()
        .any(|dependency| dependency.name == name)
}

/// Whether the manifest gives the test target of this name `harness = false`. Cargo's metadata
/// leaves that out.
pub fn has_own_harness(manifest: &DocumentMut, test: &str) -> bool {
    let Some(tests) = manifest.get("test") else {
        return false;
    };
    // Indexing works alike on `[[test]]` tables and on an inline array.
    let mut index = 0;
    while let Some(table) = tests.get(index) {
        let name = table.get("name").and_then(Item::as_str);
        let harness = table.get("harness").and_then(Item::as_bool);
        if name == Some(test) && harness == Some(false) {
            return true;
        }
        index += 1;
    }
    false
}
