//! What cargo says about the workspace.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::{Output, Stdio};

use cargo_metadata::{Metadata, MetadataCommand, Package};
use toml_edit::{DocumentMut, Item};
use tracing::{debug, debug_span};

use super::Scope;
use crate::args::CargoArgs;
use crate::error::Error;
use crate::terminal::trace::Stage;
use crate::{files, interrupt};

/// The package that a suite depends on.
pub const RUNTIME: &str = "gputest-runtime";

/// The package of the built-in cases.
pub const KERNELS: &str = "gputest-kernels";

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
