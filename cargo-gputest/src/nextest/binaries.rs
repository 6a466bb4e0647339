//! Test binaries that have been built, and where their files are.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::MetadataCommand;
use nextest_metadata::{BinaryListSummary, PlatformLibdirSummary, RustBinaryId};

use crate::error::Error;
use crate::files;
use crate::interrupt::Scratch;

/// Test binaries that exist, described so that nextest can use them without cargo.
#[derive(Clone, Debug)]
pub struct Build {
    pub(super) binaries: BinaryListSummary,
    pub cargo_metadata: String,
    pub(super) unpacked: Option<Unpacked>,
}

/// Where an archive's contents are now, as opposed to where they were built.
#[derive(Clone, Debug)]
pub(super) struct Unpacked {
    pub target_dir: PathBuf,
    pub workspace_root: PathBuf,
}

/// One integration test.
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

    pub fn target_dir(&self) -> &Path {
        let built_in = self.binaries.rust_build_meta.target_directory.as_std_path();
        self.unpacked
            .as_ref()
            .map_or(built_in, |unpacked| &unpacked.target_dir)
    }

    /// Where the build's intermediate files, the test binaries among them, are now.
    fn build_dir(&self) -> &Path {
        self.unpacked
            .as_ref()
            .map_or(self.original_build_dir(), |unpacked| &unpacked.target_dir)
    }

    fn original_build_dir(&self) -> &Path {
        let meta = &self.binaries.rust_build_meta;
        meta.build_directory
            .as_ref()
            .unwrap_or(&meta.target_directory)
            .as_std_path()
    }

    /// The platform that the tests were built for.
    pub fn target_triple(&self) -> Option<&str> {
        let platforms = self.binaries.rust_build_meta.platforms.as_ref()?;
        let target = platforms.targets.first().map(|target| &target.platform);
        Some(&target.unwrap_or(&platforms.host.platform).triple)
    }

    /// Where the binary with this id was built, if it was.
    pub fn binary(&self, id: &str) -> Option<&Path> {
        Some(
            self.binaries
                .rust_binaries
                .get(&RustBinaryId::new(id))?
                .binary_path
                .as_std_path(),
        )
    }

    /// Forgets the binaries whose ids `keep` refuses.
    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.binaries
            .rust_binaries
            .retain(|id, _| keep(id.as_str()));
    }

    /// Gives each binary a second name, and uses that from now on. Another build replaces the file
    /// under the first, and a run starts its binaries anew for every case.
    pub fn pin(&mut self, scratch: &mut Scratch) -> Result<(), Error> {
        let unique = scratch
            .path()
            .file_name()
            .unwrap_or_default()
            .display()
            .to_string();
        let mut renames = Vec::new();
        for binary in self.binaries.rust_binaries.values_mut() {
            // Beside the first, since a binary may look for its libraries from where it is.
            let suffix = binary.binary_path.extension().map(|it| format!(".{it}"));
            let name = binary
                .binary_path
                .with_extension(unique.clone() + &suffix.unwrap_or_default());
            renames.push((&mut binary.binary_path, name));
        }
        scratch.adopt(renames.iter().map(|(_, name)| name.into()).collect())?;
        for (path, name) in renames {
            // Cargo works on file systems that have no hard links, and so must a run.
            if std::fs::hard_link(&*path, &name).is_ok() {
                *path = name;
            }
        }
        Ok(())
    }

    pub fn test_binaries(&self) -> Result<Vec<TestBinary>, Error> {
        let metadata = MetadataCommand::parse(&self.cargo_metadata);
        let metadata = metadata.map_err(|cause| Error::Workspace(cause.to_string()))?;
        let built_in = metadata.workspace_root.as_std_path();
        let root = self
            .unpacked
            .as_ref()
            .map_or(built_in, |unpacked| &unpacked.workspace_root);
        let moved = |path: &Path, from: &Path, to: &Path| {
            path.strip_prefix(from)
                .map_or_else(|_| path.to_owned(), |rest| to.join(rest))
        };
        let tests = self
            .binaries
            .rust_binaries
            .values()
            .filter(|binary| binary.kind.as_str() == "test");
        let described = tests.filter_map(|binary| {
            let package = metadata
                .packages
                .iter()
                .find(|package| package.id.repr == binary.package_id)?;
            let path = binary.binary_path.as_std_path();
            Some(TestBinary {
                id: binary.binary_id.to_string(),
                path: moved(path, self.original_build_dir(), self.build_dir()),
                package_dir: moved(
                    package.manifest_path.parent()?.as_std_path(),
                    built_in,
                    root,
                ),
                variables: self.build_script_variables(&binary.package_id),
            })
        });
        Ok(described.collect())
    }

    fn build_script_variables(&self, package: &str) -> BTreeMap<String, OsString> {
        let meta = &self.binaries.rust_build_meta;
        let mut variables = BTreeMap::new();
        if let Some(directory) = meta.build_script_out_dirs.get(package) {
            variables.insert(
                "OUT_DIR".to_owned(),
                self.build_dir().join(directory).into(),
            );
        }
        if let Some(script) = meta
            .build_script_info
            .as_ref()
            .and_then(|all| all.get(package))
        {
            variables.extend(
                script
                    .envs
                    .iter()
                    .map(|(name, value)| (name.clone(), value.into())),
            );
        }
        variables
    }

    /// Where the shared libraries that the binaries link may be, in nextest's order.
    pub fn library_dirs(&self) -> Vec<PathBuf> {
        let meta = &self.binaries.rust_build_meta;
        let mut dirs = Vec::from_iter(meta.linked_paths.iter().map(|it| self.build_dir().join(it)));
        for output in &meta.base_output_directories {
            // Finished libraries are below the target directory, which `build.build-dir` sets apart.
            dirs.push(self.target_dir().join(output));
            dirs.push(self.build_dir().join(output).join("deps"));
        }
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
    pub(super) fn hand_to(&self, command: &mut Command, directory: &Path) -> Result<(), Error> {
        let (binaries, cargo) = (
            directory.join("binaries.json"),
            directory.join("cargo.json"),
        );
        files::write(&binaries, serde_json::json!(self.binaries).to_string())?;
        files::write(&cargo, &self.cargo_metadata)?;
        command
            .arg("--binaries-metadata")
            .arg(binaries)
            .arg("--cargo-metadata")
            .arg(cargo);
        if let Some(Unpacked {
            target_dir,
            workspace_root,
        }) = &self.unpacked
        {
            command
                .arg("--target-dir-remap")
                .arg(target_dir)
                .arg("--workspace-remap")
                .arg(workspace_root);
        }
        Ok(())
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
