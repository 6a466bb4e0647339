//! The part of `--failed` that touches the outside: finding the failures, and saving the new ones.

use std::path::{Path, PathBuf};

use gputest_metadata::record::Record;
use tracing::{debug, debug_span};

use crate::args::SourceArgs;
use crate::discover::Project;
use crate::discover::workspace::Workspace;
use crate::error::Error;
use crate::failed::{Failures, Origin, store};
use crate::results::{Header, Recorded};
use crate::terminal;
use crate::terminal::trace::Stage;

/// Reads the failures in `file`, or else those of this workspace's last run.
pub fn load(file: Option<&Path>, source: &SourceArgs) -> Result<Failures, Error> {
    let _stage = Stage::enter(debug_span!("load_failures"));
    match file {
        Some(file) => read(file, Origin::File),
        None => read(&find_last_run(source)?, Origin::LastRun),
    }
}

fn find_last_run(source: &SourceArgs) -> Result<PathBuf, Error> {
    // A run from an archive has no target directory that would outlast it.
    if source.archive_file.is_some() {
        return Err(Error::NoLastRun);
    }
    let workspace = Workspace::read(&source.cargo)?;
    let path = store::path(
        workspace.metadata.target_directory.as_ref(),
        workspace.root(),
    );
    if !path.exists() {
        return Err(Error::NoLastRun);
    }
    Ok(path)
}

fn read(path: &Path, origin: Origin) -> Result<Failures, Error> {
    debug!(?path, "reading earlier failures");
    let recorded = Recorded::load(path)?;
    for gap in recorded.gaps() {
        terminal::warning(gap);
    }
    let Some(failures) = Failures::among(&recorded.header, recorded.records(), origin) else {
        let place = match origin {
            Origin::LastRun => "the last run".to_owned(),
            Origin::File => path.display().to_string(),
        };
        return Err(Error::NoFailures(place));
    };
    Ok(failures)
}

/// Keeps a run's failures for the next `--failed`.
pub fn save(project: &Project, header: Header, failures: Vec<Record>) {
    let path = store::path(project.build.target_dir(), &project.root);
    debug!(?path, failures = failures.len(), "saving the failures");
    // The run has its verdict by now, and a read-only target directory must not change that.
    if let Err(error) = store::save(&path, header, failures) {
        terminal::warning(error);
    }
}
