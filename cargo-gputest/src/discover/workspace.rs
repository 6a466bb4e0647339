//! What cargo says about the workspace, and which of its targets could be suites.

use std::path::Path;

use cargo_metadata::semver::Version;
use cargo_metadata::{Metadata, MetadataCommand, Package, Target};
use toml_edit::DocumentMut;

use super::Scope;
use crate::args::CargoArgs;
use crate::error::Error;
use crate::files;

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
        let output = command.no_deps().cargo_command().output();
        let output =
            output.map_err(|cause| Error::Workspace(format!("cannot run cargo: {cause}")))?;
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr);
            return Err(Error::Workspace(said.trim().trim_start_matches("error: ").to_owned()));
        }
        let json = String::from_utf8_lossy(&output.stdout).into_owned();
        let metadata =
            MetadataCommand::parse(&json).map_err(|cause| Error::Workspace(cause.to_string()))?;

        let name = |package: &Package| package.name.to_string();
        let members = metadata.workspace_packages();
        let everything =
            Scope { selected: members.iter().copied().map(name).collect(), ..Scope::default() };
        let defaults = metadata.workspace_default_packages().into_iter().map(name).collect();
        let mut scope = everything.narrow(cargo, defaults)?;
        scope
            .others_with_suites
            .retain(|other| members.iter().any(|p| p.name == other && uses_runtime(p)));
        Ok(Self { metadata, json, scope })
    }

    pub fn root(&self) -> &Path {
        self.metadata.workspace_root.as_std_path()
    }

    pub fn selected(&self) -> impl Iterator<Item = &Package> {
        let members = self.metadata.workspace_packages().into_iter();
        members.filter(|package| self.scope.selected.contains(package.name.as_str()))
    }

    /// Cargo flags that build the targets that could be suites, and as few others as can be.
    pub fn target_flags(&self) -> Result<Vec<String>, Error> {
        let mut candidates = Vec::new();
        for package in self.selected().filter(|package| uses_runtime(package)) {
            let manifest = read_manifest(package.manifest_path.as_std_path())?;
            for target in package.targets.iter().filter(|target| target.is_test()) {
                let own_harness = has_own_harness(&manifest, target);
                if would_lose_cases(target, own_harness)? {
                    let manifest = package.manifest_path.clone().into();
                    return Err(Error::NotASuite { target: target.name.clone(), manifest });
                }
                candidates.extend(own_harness.then_some(target));
            }
        }
        if candidates.is_empty() {
            return Err(self.scope.no_suite());
        }
        // Naming a target whose features are off is an error, and only cargo knows which are on.
        if candidates.iter().any(|target| !target.required_features.is_empty()) {
            return Ok(vec!["--tests".to_owned()]);
        }
        Ok(candidates
            .iter()
            .flat_map(|target| ["--test".to_owned(), target.name.clone()])
            .collect())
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
        || package.dependencies.iter().any(|dependency| dependency.name == RUNTIME)
}

/// Cargo's metadata leaves `harness` out.
fn has_own_harness(manifest: &DocumentMut, target: &Target) -> bool {
    let mut tables = (0..).map_while(|index| manifest.get("test")?.get(index));
    tables.any(|table| {
        table.get("name").and_then(|name| name.as_str()) == Some(&target.name)
            && table.get("harness").and_then(|harness| harness.as_bool()) == Some(false)
    })
}

/// Whether the target's root file declares GPU tests that its `main` would not run. Such a binary
/// has no marker, so nothing later could tell it from a foreign one.
fn would_lose_cases(target: &Target, own_harness: bool) -> Result<bool, Error> {
    let source = files::read_if_present(target.src_path.as_std_path())?.unwrap_or_default();
    let has = |start: &str| {
        source.lines().any(|line| line.trim_start().trim_start_matches("::").starts_with(start))
    };
    let declares = has("#[gputest(") || has("#[gputest]");
    Ok(match own_harness {
        true => declares && !source.contains("main!"),
        false => declares || has("gputest_runtime::main!"),
    })
}
