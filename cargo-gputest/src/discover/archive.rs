//! An archive is nextest's, with the files of ours that a run needs added to it.

use std::path::{Path, PathBuf};

use gputest_metadata::config::{self, Config};
use serde::{Deserialize, Serialize};
use tracing::debug_span;

use super::shader_files::shader_files;
use super::targets::{Invocation, Targets};
use super::unrun::Unrun;
use super::workspace::Workspace;
use super::{Project, Scope, ordinary, suite};
use crate::args::{ArchiveArgs, CargoArgs};
use crate::error::Error;
use crate::interrupt::Scratch;
use crate::nextest::{self, Build, Nextest};
use crate::terminal::trace::Stage;
use crate::{files, lockfile};

const FORMAT: u32 = 1;

/// Where our files are, below the archive's target directory. It stands in for the workspace root.
const ROOT: &str = "gputest/archive";

const MANIFEST: &str = "gputest-archive.json";

/// The files of the workspace that an archive holds, where they exist.
const WORKSPACE_FILES: [&str; 3] = [config::FILE_NAME, lockfile::FILE_NAME, nextest::USER_CONFIG];

/// What a runner cannot find out without cargo and the source.
#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    #[serde(default)]
    scope: Scope,
    #[serde(default)]
    unrun: Unrun,
}

/// Packs the project's suites, and any other tests that `args` ask for.
pub fn write(project: &Project, workspace: &Workspace, args: &ArchiveArgs) -> Result<(), Error> {
    let cargo = &args.cargo;
    let file = &args.archive_file;
    let _stage = Stage::enter(debug_span!("archive"));
    // nextest adds only such files as lie below the target directory.
    let staging = project.build.target_dir().join(ROOT);
    // This is held while nextest reads the staged files, against another `archive` in this workspace.
    let _guard = files::lock(&staging.with_extension("lock"))?;

    // An earlier archive may have staged a file that the workspace no longer has.
    std::fs::remove_dir_all(&staging).ok();
    let manifest = Manifest {
        format: FORMAT,
        scope: project.scope.clone(),
        unrun: project.unrun.clone(),
    };
    files::write(
        &staging.join(MANIFEST),
        serde_json::json!(manifest).to_string(),
    )?;
    for name in WORKSPACE_FILES {
        if let Some(text) = files::read_if_present(&project.root.join(name))? {
            files::write(&staging.join(name), text)?;
        }
    }
    // Reports and coverage name the lines of these.
    for shader in shader_files(project)? {
        files::write(&staging.join(shader.path), shader.text)?;
    }

    let targets = Targets::new(workspace, cargo)?;
    let Invocation { group, flags } = only_invocation(&targets)?;
    if args.ordinary_tests {
        return ordinary::write(project, &group.cargo, flags, &staging, ROOT, file);
    }
    nextest::archive(
        &project.nextest,
        &project.build,
        &group.cargo,
        &flags,
        ROOT,
        file,
    )
}

/// Fails if the selected suites cannot share an archive. It builds nothing.
pub fn check_one_major(workspace: &Workspace, cargo: &CargoArgs) -> Result<(), Error> {
    let targets = Targets::new(workspace, cargo)?;
    // A selection without suites is for the build to explain.
    if !targets.candidates()?.is_empty() {
        only_invocation(&targets)?;
    }
    Ok(())
}

/// Gives the run of cargo that builds the suites. nextest archives only what it builds in one.
fn only_invocation<'a>(targets: &'a Targets<'_>) -> Result<Invocation<'a>, Error> {
    let mut invocations = targets.invocations(&targets.candidates()?)?;
    if invocations.len() == 1 {
        return Ok(invocations.remove(0));
    }
    let mut packages_by_major = Vec::new();
    for Invocation { group, .. } in invocations {
        if let Some(major) = group.major {
            packages_by_major.push((major, group.names()));
        }
    }
    Err(Error::ArchiveOfSeveralMajors { packages_by_major })
}

/// An archive whose files lie in a directory, for as long as this lives.
pub struct UnpackedArchive {
    pub nextest: Nextest,
    pub build: Build,
    pub scratch: Scratch,
    /// What stands in for the workspace root.
    root: PathBuf,
    scope: Scope,
    unrun: Unrun,
}

/// Unpacks an archive, and keeps the ordinary tests of the packages that `cargo` selects in it.
pub fn open_ordinary_tests(file: &Path, cargo: &CargoArgs) -> Result<UnpackedArchive, Error> {
    // nextest's own message for a missing file is harder to read.
    std::fs::metadata(file).map_err(Error::file("read", file))?;
    let mut archive = unpack(file, cargo)?;
    ordinary::retain(&mut archive.build, &archive.scope, &archive.root, file)?;
    Ok(archive)
}

fn unpack(file: &Path, cargo: &CargoArgs) -> Result<UnpackedArchive, Error> {
    let nextest = Nextest::find()?;
    let scratch = Scratch::new(&std::env::temp_dir())?;
    let build = nextest::unpack(&nextest, file, scratch.path(), ROOT)?;

    let root = build.target_dir().join(ROOT);
    let manifest = read_manifest(&root, file)?;
    // Without `-p`, all that was archived is selected.
    let everything = manifest.scope.selected.clone();
    let scope = manifest.scope.narrow(cargo, everything)?;

    // nextest wants a manifest at the root, and a directory to start each binary in.
    files::write(&root.join("Cargo.toml"), "")?;
    // A suite gives the paths of shaders from the directory that has this.
    files::write(&root.join("Cargo.lock"), "")?;
    for binary in build.test_binaries()? {
        let directory = &binary.package_dir;
        std::fs::create_dir_all(directory).map_err(Error::file("make", directory))?;
    }
    Ok(UnpackedArchive {
        nextest,
        build,
        scratch,
        root,
        scope,
        unrun: manifest.unrun,
    })
}

/// Unpacks an archive, and finds the suites of the packages that `cargo` selects in it.
pub fn open(file: &Path, cargo: &CargoArgs) -> Result<Project, Error> {
    let _stage = Stage::enter(debug_span!("discover", archive = ?file));
    let fingerprint = files::fingerprint(file)?;
    let UnpackedArchive {
        nextest,
        mut build,
        scratch,
        root,
        scope,
        mut unrun,
    } = unpack(file, cargo)?;
    unrun.retain_packages(&scope.selected);
    unrun.note_left_out();
    let suites = suite::find(&build, &scope, &scratch)?;
    if suites.is_empty() {
        return Err(scope.no_suite_error());
    }
    build.retain(|id| suites.iter().any(|suite| suite.id == id));
    let config = Config::load(&root)?;
    Ok(Project {
        root,
        config,
        scope,
        suites,
        nextest,
        build,
        archive: Some(fingerprint),
        warnings: unrun.warnings(),
        unrun,
        _scratch: scratch,
    })
}

/// Reads the manifest in `root`, where `archive` has been unpacked.
fn read_manifest(root: &Path, archive: &Path) -> Result<Manifest, Error> {
    let unusable = |cause: String| Error::Archive {
        path: archive.to_owned(),
        cause,
    };
    let Some(json) = files::read_if_present(&root.join(MANIFEST))? else {
        return Err(unusable("`cargo gputest archive` did not write it".into()));
    };
    let manifest: Manifest =
        serde_json::from_str(&json).map_err(|cause| unusable(cause.to_string()))?;
    if manifest.format > FORMAT {
        return Err(Error::NewerFormat {
            path: archive.to_owned(),
            found: manifest.format,
            known: FORMAT,
        });
    }
    Ok(manifest)
}
