//! Test binaries that have been built, and where their files are.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::{Metadata, MetadataCommand, Package};
use gputest_metadata::protocol::SHADER_DIR_VARIABLE;
use nextest_metadata::{BinaryListSummary, PlatformLibdirSummary, RustBinaryId};

use crate::error::Error;
use crate::files;
use crate::interrupt::Scratch;

/// Test binaries that exist, described so that nextest can use them without cargo.
#[derive(Clone, Debug)]
pub struct Build {
    pub(super) binaries: BinaryListSummary,
    /// The JSON that `cargo metadata` printed.
    pub cargo_metadata: String,
    pub(super) unpacked: Option<Unpacked>,
}

/// Where an archive's contents are now, as opposed to where they were built.
#[derive(Clone, Debug)]
pub(super) struct Unpacked {
    pub target_dir: PathBuf,
    pub workspace_root: PathBuf,
}

/// One integration test, or the unit tests of one library or binary.
#[derive(Clone, Debug)]
pub struct TestBinary {
    pub id: String,
    pub path: PathBuf,
    pub package_dir: PathBuf,
    /// What its package's build script adds to its environment.
    pub variables: BTreeMap<String, OsString>,
}

impl Build {
    pub fn new(binaries: BinaryListSummary, cargo_metadata: String) -> Self {
        Self {
            binaries,
            cargo_metadata,
            unpacked: None,
        }
    }

    /// Says where cargo's target directory is now.
    pub fn target_dir(&self) -> &Path {
        match &self.unpacked {
            Some(unpacked) => &unpacked.target_dir,
            None => self.binaries.rust_build_meta.target_directory.as_std_path(),
        }
    }

    /// Says where suites save the texts of shaders that reports point into. An archive's own
    /// directory is gone when the run has ended.
    pub fn shader_dir(&self) -> PathBuf {
        if let Some(directory) = std::env::var_os(SHADER_DIR_VARIABLE) {
            return directory.into();
        }
        let target_dir = match self.unpacked {
            Some(_) => &std::env::current_dir().unwrap_or_default().join("target"),
            None => self.target_dir(),
        };
        target_dir.join("gputest/shaders")
    }

    /// Says where the build's intermediate files, the test binaries among them, are now.
    fn build_dir(&self) -> &Path {
        match &self.unpacked {
            // An archive has one directory for both.
            Some(unpacked) => &unpacked.target_dir,
            None => self.original_build_dir(),
        }
    }

    fn original_build_dir(&self) -> &Path {
        let meta = &self.binaries.rust_build_meta;
        match &meta.build_directory {
            Some(directory) => directory.as_std_path(),
            None => meta.target_directory.as_std_path(),
        }
    }

    /// Gives the name of the directory that cargo has built into: `debug`, `release` or a profile's own.
    pub fn profile(&self) -> Option<&str> {
        let directories = &self.binaries.rust_build_meta.base_output_directories;
        directories.first()?.file_name()
    }

    /// Gives the platform that the tests were built for.
    pub fn target_triple(&self) -> Option<&str> {
        let platforms = self.binaries.rust_build_meta.platforms.as_ref()?;
        match platforms.targets.first() {
            Some(target) => Some(&target.platform.triple),
            None => Some(&platforms.host.platform.triple),
        }
    }

    /// Says where the binary with this id was built, if it was.
    pub fn binary(&self, id: &str) -> Option<&Path> {
        let binary = self.binaries.rust_binaries.get(&RustBinaryId::new(id))?;
        Some(binary.binary_path.as_std_path())
    }

    /// Adds the binaries of a build of other packages, into the same directories.
    pub fn extend(&mut self, other: Self) {
        let BinaryListSummary {
            rust_binaries,
            rust_build_meta: added,
        } = other.binaries;
        let own_binaries = self.binaries.rust_binaries.values();
        let own_packages: Vec<String> = own_binaries
            .map(|binary| binary.package_id.clone())
            .collect();
        self.binaries.rust_binaries.extend(rust_binaries);

        let meta = &mut self.binaries.rust_build_meta;
        meta.base_output_directories
            .extend(added.base_output_directories);
        meta.non_test_binaries.extend(added.non_test_binaries);
        meta.linked_paths.extend(added.linked_paths);
        // A package that is in both builds has run its script in each, and its tests need their own.
        let has_tests_here = |package_id: &String| own_packages.contains(package_id);
        for (package_id, directory) in added.build_script_out_dirs {
            if !has_tests_here(&package_id) {
                meta.build_script_out_dirs.insert(package_id, directory);
            }
        }
        for (package_id, script) in added.build_script_info.unwrap_or_default() {
            if !has_tests_here(&package_id) {
                let scripts = meta.build_script_info.get_or_insert_default();
                scripts.insert(package_id, script);
            }
        }
    }

    /// Forgets the binaries whose ids `keep` refuses.
    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.binaries
            .rust_binaries
            .retain(|id, _| keep(id.as_str()));
    }

    /// Gives each binary a second name, and uses that from now on. Another build replaces the file
    /// under the first, and a run starts its binaries anew for every case.
    pub fn link_under_private_names(&mut self, scratch: &mut Scratch) -> Result<(), Error> {
        let unique = scratch
            .path()
            .file_name()
            .unwrap_or_default()
            .display()
            .to_string();
        let mut links = Vec::new();
        for binary in self.binaries.rust_binaries.values() {
            let path = &binary.binary_path;
            // Windows runs a file only if it keeps its extension.
            let extension = match path.extension() {
                Some(original) => format!("{unique}.{original}"),
                None => unique.clone(),
            };
            // The link lies beside the binary, which may look for its libraries from where it is.
            links.push(path.with_extension(extension));
        }

        // Their removal is arranged before they exist, so that no signal can leave one behind.
        scratch.adopt(links.iter().map(PathBuf::from).collect())?;
        for (binary, link) in self.binaries.rust_binaries.values_mut().zip(links) {
            // Cargo works on file systems that have no hard links, and so must a run.
            if std::fs::hard_link(&binary.binary_path, &link).is_ok() {
                binary.binary_path = link;
            }
        }
        Ok(())
    }

    fn metadata(&self) -> Result<Metadata, Error> {
        MetadataCommand::parse(&self.cargo_metadata)
            .map_err(|cause| Error::Workspace(cause.to_string()))
    }

    /// Says where the directory of one of the workspace's packages is now.
    fn package_dir(&self, metadata: &Metadata, package: &Package) -> Option<PathBuf> {
        let directory = package.manifest_path.parent()?.as_std_path();
        let original_root = metadata.workspace_root.as_std_path();
        Some(match &self.unpacked {
            Some(unpacked) => relocated(directory, original_root, &unpacked.workspace_root),
            None => directory.to_owned(),
        })
    }

    /// Lists the directories of the workspace's packages.
    pub fn package_dirs(&self) -> Result<Vec<PathBuf>, Error> {
        let metadata = self.metadata()?;
        let packages = metadata.workspace_packages().into_iter();
        Ok(packages
            .filter_map(|package| self.package_dir(&metadata, package))
            .collect())
    }

    /// Describes the integration tests and unit tests among the binaries, in order of their ids.
    pub fn test_binaries(&self) -> Result<Vec<TestBinary>, Error> {
        let metadata = self.metadata()?;
        let mut tests = Vec::new();
        for binary in self.binaries.rust_binaries.values() {
            if matches!(binary.kind.as_str(), "bench" | "example") {
                continue;
            }
            let package = metadata
                .packages
                .iter()
                .find(|package| package.id.repr == binary.package_id);
            let Some(package_dir) =
                package.and_then(|package| self.package_dir(&metadata, package))
            else {
                continue;
            };
            tests.push(TestBinary {
                id: binary.binary_id.to_string(),
                path: relocated(
                    binary.binary_path.as_std_path(),
                    self.original_build_dir(),
                    self.build_dir(),
                ),
                package_dir,
                variables: self.build_script_variables(&binary.package_id),
            });
        }
        Ok(tests)
    }

    fn build_script_variables(&self, package_id: &str) -> BTreeMap<String, OsString> {
        let meta = &self.binaries.rust_build_meta;
        let mut variables = BTreeMap::new();
        if let Some(directory) = meta.build_script_out_dirs.get(package_id) {
            let out_dir = self.build_dir().join(directory);
            variables.insert("OUT_DIR".to_owned(), out_dir.into());
        }
        if let Some(scripts) = &meta.build_script_info
            && let Some(script) = scripts.get(package_id)
        {
            for (name, value) in &script.envs {
                variables.insert(name.clone(), value.into());
            }
        }
        variables
    }

    /// Lists where the shared libraries that the binaries link may be, in nextest's order.
    pub fn library_dirs(&self) -> Vec<PathBuf> {
        let meta = &self.binaries.rust_build_meta;
        let mut dirs = Vec::new();
        for path in &meta.linked_paths {
            dirs.push(self.build_dir().join(path));
        }
        for output in &meta.base_output_directories {
            // Finished libraries are below the target directory, which `build.build-dir` sets apart.
            dirs.push(self.target_dir().join(output));
            dirs.push(self.build_dir().join(output).join("deps"));
        }
        // Rust's standard library comes last: an archive's copy, or else the toolchain's.
        if let Some(unpacked) = &self.unpacked {
            let standard = unpacked.target_dir.join("nextest/libdirs");
            dirs.extend([standard.join("host"), standard.join("target/0")]);
        } else if let Some(platforms) = &meta.platforms {
            let of_targets = platforms.targets.iter().map(|target| &target.libdir);
            for libdir in [&platforms.host.libdir].into_iter().chain(of_targets) {
                if let PlatformLibdirSummary::Available { path } = libdir {
                    dirs.push(path.into());
                }
            }
        }
        dirs
    }

    /// Tells nextest to use this build, through files that it writes in `directory`.
    pub(super) fn add_to_command(
        &self,
        command: &mut Command,
        directory: &Path,
    ) -> Result<(), Error> {
        let binaries_file = directory.join("binaries.json");
        files::write(&binaries_file, serde_json::json!(self.binaries).to_string())?;
        command.arg("--binaries-metadata").arg(binaries_file);

        let cargo_file = directory.join("cargo.json");
        files::write(&cargo_file, &self.cargo_metadata)?;
        command.arg("--cargo-metadata").arg(cargo_file);

        if let Some(unpacked) = &self.unpacked {
            command.arg("--target-dir-remap").arg(&unpacked.target_dir);
            command
                .arg("--workspace-remap")
                .arg(&unpacked.workspace_root);
        }
        Ok(())
    }
}

/// Says where `path` is after the directory `from` has moved to `to`.
fn relocated(path: &Path, from: &Path, to: &Path) -> PathBuf {
    match path.strip_prefix(from) {
        Ok(rest) => to.join(rest),
        Err(_) => path.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn libraries_are_sought_in_both_of_cargos_directories_and_for_both_platforms() {
        let platform = |triple: &str| {
            serde_json::json!({
                "platform": { "triple": triple, "target-features": "unknown" },
                "libdir": { "status": "available", "path": format!("/{triple}") },
            })
        };
        let summary = serde_json::json!({
            "rust-binaries": {},
            "rust-build-meta": {
                "target-directory": "/target",
                "build-directory": "/build",
                "base-output-directories": ["debug"],
                "non-test-binaries": {},
                "linked-paths": ["native"],
                "platforms": { "host": platform("host"), "targets": [platform("guest")] },
            },
        });
        let build = Build::new(serde_json::from_value(summary).unwrap(), String::new());
        let expected = [
            "/build/native",
            "/target/debug",
            "/build/debug/deps",
            "/host",
            "/guest",
        ];
        assert_eq!(build.library_dirs(), expected.map(PathBuf::from));
        assert_eq!(build.target_triple(), Some("guest"));
    }
}
