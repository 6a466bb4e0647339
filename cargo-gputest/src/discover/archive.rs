//! An archive is nextest's, with the files of ours that a run needs added to it.

use std::path::Path;

use gputest_metadata::config::{self, Config};
use serde::{Deserialize, Serialize};
use tracing::debug_span;

use super::targets::Targets;
use super::unrun::Unrun;
use super::workspace::Workspace;
use super::{Project, Scope, suite};
use crate::args::CargoArgs;
use crate::error::Error;
use crate::interrupt::Scratch;
use crate::nextest::{self, Nextest};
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

/// Packs the project's suites into `file`.
pub fn write(
    project: &Project,
    workspace: &Workspace,
    cargo: &CargoArgs,
    file: &Path,
) -> Result<(), Error> {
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

    let targets = Targets::new(workspace, cargo)?;
    let flags = targets.flags(&targets.candidates()?)?;
    nextest::archive(&project.nextest, &project.build, cargo, &flags, ROOT, file)
}

/// Unpacks an archive, and finds the suites of the packages that `cargo` selects in it.
pub fn open(file: &Path, cargo: &CargoArgs) -> Result<Project, Error> {
    let _stage = Stage::enter(debug_span!("discover", archive = ?file));
    let fingerprint = files::fingerprint(file)?;
    let nextest = Nextest::find()?;
    let scratch = Scratch::new(&std::env::temp_dir())?;
    let mut build = nextest::unpack(&nextest, file, scratch.path(), ROOT)?;

    let root = build.target_dir().join(ROOT);
    let manifest = read_manifest(&root, file)?;
    // Without `-p`, all that was archived is selected.
    let everything = manifest.scope.selected.clone();
    let scope = manifest.scope.narrow(cargo, everything)?;

    // nextest wants a manifest at the root, and a directory to start each binary in.
    files::write(&root.join("Cargo.toml"), "")?;
    for binary in build.test_binaries()? {
        let directory = &binary.package_dir;
        std::fs::create_dir_all(directory).map_err(Error::file("make", directory))?;
    }

    let mut unrun = manifest.unrun;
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
