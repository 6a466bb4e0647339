//! From a workspace or an archive to its suites and their catalog.

pub mod archive;
mod features;
mod forgotten;
mod launch;
mod marks;
mod scope;
mod suite;
mod targets;
mod unrun;
pub mod workspace;

use std::path::PathBuf;

use gputest_metadata::config::Config;
use gputest_metadata::query::Query;
use gputest_metadata::warning::Warning;

pub use scope::Scope;
pub use suite::SuiteBinary;
use targets::{Target, Targets};
use unrun::{Outline, Search, Unrun};
use workspace::Workspace;

use crate::args::{CargoArgs, SourceArgs};
use crate::catalog::{Catalog, Suite};
use crate::error::Error;
use crate::interrupt::Scratch;
use crate::nextest::{Build, Nextest};
use crate::terminal;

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
    /// The same and more, by package.
    unrun: Unrun,
    /// Holds an archive's files, the files of queries, and the names that keep the binaries.
    _scratch: Scratch,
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
        let targets = Targets::new(workspace, cargo)?;
        let with_runtime = targets.with_runtime();
        if with_runtime.is_empty() {
            return Err(workspace.scope.no_suite());
        }
        let nextest = Nextest::find()?;
        let build = |wanted: &[Target<'_>]| -> Result<Option<Build>, Error> {
            let binaries = nextest.build(cargo, &targets.flags(wanted)?)?;
            Ok(binaries.map(|binaries| Build::new(binaries, workspace.json.clone())))
        };

        let candidates = targets.candidates()?;
        let (built, outlines) = std::thread::scope(|scope| {
            let outlines =
                scope.spawn(|| Vec::from_iter(with_runtime.into_iter().map(Outline::read)));
            let built = if candidates.is_empty() {
                Ok(None)
            } else {
                build(&candidates)
            };
            (
                built,
                outlines
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            )
        });
        let mut built = built?;
        if built.is_none() && !candidates.is_empty() {
            return Err(Error::Build {
                other_wgpu: workspace.other_wgpu(),
            });
        }

        let mut scratch = Scratch::new(&std::env::temp_dir())?;
        let mut suites = Vec::new();
        if let Some(built) = &mut built {
            if let Some(absent) = candidates
                .iter()
                .find(|it| built.binary(&it.binary_id()).is_none())
            {
                return Err(Error::NotBuilt {
                    suite: absent.binary_id(),
                });
            }
            built.pin(&mut scratch)?;
            suites = suite::find(built, &workspace.scope, &scratch)?;
        }
        let search = Search::new(workspace, &targets, &suites)?;
        let unrun = search.among(&outlines, &suites, built.as_ref(), build)?;
        unrun
            .left_out
            .iter()
            .for_each(|(_, note)| terminal::note(note));
        let Some(mut build) = built.filter(|_| !suites.is_empty()) else {
            unrun.warnings().iter().for_each(terminal::warning);
            return Err(workspace.scope.no_suite());
        };
        build.retain(|id| suites.iter().any(|suite| suite.id == id));
        Ok(Self {
            root,
            config,
            scope: workspace.scope.clone(),
            suites,
            nextest,
            build,
            archive: None,
            warnings: unrun.warnings(),
            unrun,
            _scratch: scratch,
        })
    }

    /// Asks every suite for its cases, and puts them in their categories.
    pub fn catalog(&self) -> Result<Catalog, Error> {
        let list = |binary: &SuiteBinary| {
            let declared: Result<_, String> = binary.ask(&Query::Catalog)?;
            let mut catalog = declared.map_err(|cause| Error::Declaration {
                suite: binary.id.clone(),
                cause,
            })?;
            self.config.categorize(&mut catalog);
            Ok(Suite {
                id: binary.id.clone(),
                catalog,
            })
        };
        Ok(Catalog {
            suites: self.suites.iter().map(list).collect::<Result<_, Error>>()?,
        })
    }
}
