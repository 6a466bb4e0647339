//! Building, archiving and unpacking test binaries.

use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cargo_metadata::MetadataCommand;
use nextest_metadata::{BinaryListSummary, NextestExitCode, PlatformLibdirSummary};

use super::{Nextest, filterset, parse, stdout_of, tool_config_flag};
use crate::args::CargoArgs;
use crate::error::Error;
use crate::{files, interrupt};

/// Test binaries that exist, described so that nextest can use them without cargo.
#[derive(Clone, Debug)]
pub struct Build {
    pub binaries: BinaryListSummary,
    pub cargo_metadata: String,
    pub unpacked: Option<Unpacked>,
}

/// Where an archive's contents are now, as opposed to where they were built.
#[derive(Clone, Debug)]
pub struct Unpacked {
    target_dir: PathBuf,
    workspace_root: PathBuf,
}

impl Nextest {
    /// Builds, with cargo's messages on our stderr. `None` means that the build failed.
    pub fn build(
        &self,
        cargo: &CargoArgs,
        targets: &[String],
    ) -> Result<Option<BinaryListSummary>, Error> {
        let mut listing = tempfile::tempfile().map_err(Error::system("make a temporary file"))?;
        let mut command = self.command("list");
        command.args(["--list-type=binaries-only", "--message-format=json"]);
        command.args(cargo.flags("--cargo-profile")).args(targets).stdin(Stdio::null());
        let child = listing.try_clone().and_then(|listing| command.stdout(listing).spawn());
        let status =
            interrupt::wait(child.map_err(Error::system("run cargo-nextest"))?, || Ok(()))?;
        match status.code() {
            Some(NextestExitCode::OK) => {}
            Some(NextestExitCode::BUILD_FAILED | NextestExitCode::CARGO_METADATA_FAILED) => {
                return Ok(None);
            }
            _ => {
                return Err(Error::NextestRefused {
                    action: "start the build",
                    said: "see above".into(),
                });
            }
        }
        let mut json = Vec::new();
        let read = listing.rewind().and_then(|()| listing.read_to_end(&mut json));
        read.map_err(Error::system("read nextest's list of binaries"))?;
        parse(&json).map(Some)
    }

    /// Archives the build's binaries, and the directory `extra` below its target directory.
    pub fn archive(
        &self,
        build: &Build,
        cargo: &CargoArgs,
        targets: &[String],
        extra: &str,
        file: &Path,
    ) -> Result<(), Error> {
        // A profile of our own, since the user's list of extra files would replace ours.
        let config = build.target_dir().join(extra).with_extension("toml");
        let include =
            format!("{{ path = \"{extra}\", relative-to = \"target\", on-missing = \"error\" }}");
        files::write(
            &config,
            format!("[profile.gputest-archive]\narchive.include = [{include}]\n"),
        )?;
        let suites =
            build.binaries.rust_binaries.keys().map(|id| filterset::whole_suite(id.as_str()));

        let mut command = self.command("archive");
        command.arg(tool_config_flag(&config)).arg("--profile=gputest-archive");
        command.args(suites.map(|suite| format!("--filterset={suite}")));
        command.args(cargo.flags("--cargo-profile")).args(targets).arg("--archive-file").arg(file);
        stdout_of(&mut command, "write the archive").map(drop)
    }

    /// Unpacks an archive into `directory`. `root`, below the target directory in it, is to stand in
    /// for the workspace root.
    pub fn unpack(&self, file: &Path, directory: &Path, root: &str) -> Result<Build, Error> {
        files::write(&directory.join("Cargo.toml"), "")?;
        let mut command = self.command("list");
        command.args([
            "--list-type=binaries-only",
            "--profile=default",
            "--archive-format=tar-zst",
        ]);
        command.arg("--archive-file").arg(file);
        command.arg("--extract-to").arg(directory).arg("--workspace-remap").arg(directory);
        stdout_of(&mut command, "unpack it")
            .map_err(|cause| Error::Archive { path: file.to_owned(), cause: cause.to_string() })?;

        let target_dir = directory.join("target");
        let binaries = files::read(&target_dir.join("nextest/binaries-metadata.json"))?;
        Ok(Build {
            binaries: parse(binaries.as_bytes())?,
            cargo_metadata: files::read(&target_dir.join("nextest/cargo-metadata.json"))?,
            unpacked: Some(Unpacked { workspace_root: target_dir.join(root), target_dir }),
        })
    }
}

impl Build {
    pub fn target_dir(&self) -> &Path {
        let built_in = self.binaries.rust_build_meta.target_directory.as_std_path();
        self.unpacked.as_ref().map_or(built_in, |unpacked| &unpacked.target_dir)
    }

    /// Where the build's intermediate files, the test binaries among them, are now.
    fn build_dir(&self) -> &Path {
        self.unpacked.as_ref().map_or(self.original_build_dir(), |unpacked| &unpacked.target_dir)
    }

    fn original_build_dir(&self) -> &Path {
        let meta = &self.binaries.rust_build_meta;
        meta.build_directory.as_ref().unwrap_or(&meta.target_directory).as_std_path()
    }

    /// The id, path and package directory of each integration test.
    pub fn test_binaries(&self) -> Result<Vec<(String, PathBuf, PathBuf)>, Error> {
        let metadata = MetadataCommand::parse(&self.cargo_metadata);
        let metadata = metadata.map_err(|cause| Error::Workspace(cause.to_string()))?;
        let built_in = metadata.workspace_root.as_std_path();
        let root = self.unpacked.as_ref().map_or(built_in, |unpacked| &unpacked.workspace_root);
        let moved = |path: &Path, from: &Path, to: &Path| {
            path.strip_prefix(from).map_or_else(|_| path.to_owned(), |rest| to.join(rest))
        };
        let tests =
            self.binaries.rust_binaries.values().filter(|binary| binary.kind.as_str() == "test");
        let described = tests.filter_map(|binary| {
            let package =
                metadata.packages.iter().find(|package| package.id.repr == binary.package_id)?;
            Some((
                binary.binary_id.to_string(),
                moved(
                    binary.binary_path.as_std_path(),
                    self.original_build_dir(),
                    self.build_dir(),
                ),
                moved(package.manifest_path.parent()?.as_std_path(), built_in, root),
            ))
        });
        Ok(described.collect())
    }

    /// Where the shared libraries that the binaries link may be.
    pub fn library_dirs(&self) -> Vec<PathBuf> {
        let meta = &self.binaries.rust_build_meta;
        let outputs =
            meta.base_output_directories.iter().flat_map(|dir| [dir.join("deps"), dir.clone()]);
        let built =
            meta.linked_paths.iter().cloned().chain(outputs).map(|dir| self.build_dir().join(dir));
        let standard =
            match (&self.unpacked, meta.platforms.as_ref().map(|found| &found.host.libdir)) {
                (Some(unpacked), _) => Some(unpacked.target_dir.join("nextest/libdirs/host")),
                (None, Some(PlatformLibdirSummary::Available { path })) => Some(path.into()),
                (None, _) => None,
            };
        built.chain(standard).collect()
    }

    /// Tells nextest to use this build, through files that it writes in `directory`.
    pub(super) fn hand_to(&self, command: &mut Command, directory: &Path) -> Result<(), Error> {
        let (binaries, cargo) = (directory.join("binaries.json"), directory.join("cargo.json"));
        files::write(&binaries, serde_json::json!(self.binaries).to_string())?;
        files::write(&cargo, &self.cargo_metadata)?;
        command.arg("--binaries-metadata").arg(binaries).arg("--cargo-metadata").arg(cargo);
        if let Some(Unpacked { target_dir, workspace_root }) = &self.unpacked {
            command
                .arg("--target-dir-remap")
                .arg(target_dir)
                .arg("--workspace-remap")
                .arg(workspace_root);
        }
        Ok(())
    }
}
