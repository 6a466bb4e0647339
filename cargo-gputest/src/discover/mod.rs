//! From a workspace or an archive to its suites and their catalog.

pub mod archive;
mod scope;
mod suite;
pub mod workspace;

use std::path::PathBuf;

use gputest_metadata::config::Config;
use gputest_metadata::query::Query;
use gputest_metadata::warning::Warning;

pub use scope::Scope;
pub use suite::SuiteBinary;
use workspace::Workspace;

use crate::args::{CargoArgs, SourceArgs};
use crate::catalog::{Catalog, Suite};
use crate::error::Error;
use crate::nextest::{Build, Nextest};

/// Built suites, and what belongs to them.
pub struct Project {
    /// Where gputest.toml and gputest.lock are.
    pub root: PathBuf,
    pub config: Config,
    pub scope: Scope,
    /// In order of their ids, and never empty.
    pub suites: Vec<SuiteBinary>,
    pub nextest: Nextest,
    pub build: Build,
    /// A hash of the archive that it came from.
    pub archive: Option<String>,
    /// Tests that were found and will not run. Under `--strict` they fail the run.
    pub warnings: Vec<Warning>,
    /// Holds an archive's files for as long as they are in use.
    _unpacked: Option<tempfile::TempDir>,
}

impl Project {
    pub fn open(source: &SourceArgs) -> Result<Self, Error> {
        match &source.archive_file {
            Some(file) => archive::open(file, &source.cargo),
            None => Self::build(&Workspace::read(&source.cargo)?, &source.cargo),
        }
    }

    pub fn build(workspace: &Workspace, cargo: &CargoArgs) -> Result<Self, Error> {
        let root = workspace.root().to_owned();
        // Before the build, which may take minutes.
        let config = Config::load(&root)?;
        let targets = workspace.target_flags()?;
        let nextest = Nextest::find()?;
        let binaries = nextest.build(cargo, &targets)?;
        let binaries =
            binaries.ok_or_else(|| Error::Build { other_wgpu: workspace.other_wgpu() })?;
        let mut build = Build { binaries, cargo_metadata: workspace.json.clone(), unpacked: None };
        let suites = suite::keep_suites(&mut build, &workspace.scope)?;
        Ok(Self {
            root,
            config,
            scope: workspace.scope.clone(),
            suites,
            nextest,
            build,
            archive: None,
            warnings: Vec::new(),
            _unpacked: None,
        })
    }

    /// Asks every suite for its cases, and puts them in their categories.
    pub fn catalog(&self) -> Result<Catalog, Error> {
        let list = |binary: &SuiteBinary| {
            let declared: Result<_, String> = binary.ask(&Query::Catalog)?;
            let mut catalog =
                declared.map_err(|cause| Error::Declaration { suite: binary.id.clone(), cause })?;
            self.config.categorize(&mut catalog);
            Ok(Suite { id: binary.id.clone(), catalog })
        };
        Ok(Catalog { suites: self.suites.iter().map(list).collect::<Result<_, Error>>()? })
    }
}
