//! What cargo says about the workspace.

use std::path::Path;
use std::process::Stdio;

use cargo_metadata::semver::Version;
use cargo_metadata::{Metadata, MetadataCommand, Package, Target};
use toml_edit::DocumentMut;

use super::Scope;
use crate::args::CargoArgs;
use crate::error::Error;
use crate::{files, interrupt};

pub const RUNTIME: &str = "gputest-runtime";

/// The major version of wgpu whose types the runtime takes and gives.
const WGPU_MAJOR: u64 = 31;

pub struct Workspace {
    pub metadata: Metadata,
    /// As cargo printed it, for nextest.
    pub json: String,
    pub scope: Scope,
}

impl Workspace {
    pub fn read(cargo: &CargoArgs) -> Result<Self, Error> {
        let mut command = MetadataCommand::new();
        if let Some(path) = &cargo.manifest_path {
            command.manifest_path(path);
        }
        if let Some(dir) = &cargo.target_dir {
            command.env("CARGO_TARGET_DIR", dir);
        }
        let output = interrupt::output(command.no_deps().cargo_command().stderr(Stdio::piped()));
        let output =
            output.map_err(|cause| Error::Workspace(format!("cannot run cargo: {cause}")))?;
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr);
            return Err(Error::Workspace(
                said.trim().trim_start_matches("error: ").to_owned(),
            ));
        }
        let json = String::from_utf8_lossy(&output.stdout).into_owned();
        let metadata =
            MetadataCommand::parse(&json).map_err(|cause| Error::Workspace(cause.to_string()))?;

        let name = |package: &Package| package.name.to_string();
        let members = metadata.workspace_packages();
        let everything = Scope {
            selected: members.iter().copied().map(name).collect(),
            ..Scope::default()
        };
        let defaults = metadata
            .workspace_default_packages()
            .into_iter()
            .map(name)
            .collect();
        let mut scope = everything.narrow(cargo, defaults)?;
        scope
            .others_with_suites
            .retain(|other| members.iter().any(|p| p.name == other && uses_runtime(p)));
        Ok(Self {
            metadata,
            json,
            scope,
        })
    }

    pub fn root(&self) -> &Path {
        self.metadata.workspace_root.as_std_path()
    }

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

    /// A diagnosis, if a selected package depends on a wgpu whose types are not the runtime's.
    pub fn other_wgpu(&self) -> Option<String> {
        let ours = |minor| Version::new(WGPU_MAJOR, minor, 99);
        self.selected().filter(|package| uses_runtime(package)).find_map(|package| {
            let wgpu = package.dependencies.iter().find(|dependency| dependency.name == "wgpu")?;
            let names_ours = wgpu.req.comparators.iter().any(|bound| bound.major == WGPU_MAJOR);
            (!names_ours && !wgpu.req.matches(&ours(0))).then(|| {
                format!(
                    "{} depends on wgpu {}, but {RUNTIME} is built on wgpu {WGPU_MAJOR}, and the types of \
                     two majors never match. Move the crate to wgpu {WGPU_MAJOR}, or test its WGSL through \
                     `gpu.kernel(..)` and `gputest_runtime::wgpu` alone",
                    package.name, wgpu.req
                )
            })
        })
    }
}

pub fn read_manifest(path: &Path) -> Result<DocumentMut, Error> {
    files::read(path)?
        .parse()
        .map_err(|cause| Error::Workspace(format!("{}: {cause}", path.display())))
}

pub fn uses_runtime(package: &Package) -> bool {
    package.name == RUNTIME
        || package
            .dependencies
            .iter()
            .any(|dependency| dependency.name == RUNTIME)
}

/// Cargo's metadata leaves `harness` out.
pub fn has_own_harness(manifest: &DocumentMut, test: &str) -> bool {
    let mut tables = (0..).map_while(|index| manifest.get("test")?.get(index));
    tables.any(|table| {
        table.get("name").and_then(|name| name.as_str()) == Some(test)
            && table.get("harness").and_then(|harness| harness.as_bool()) == Some(false)
    })
}
