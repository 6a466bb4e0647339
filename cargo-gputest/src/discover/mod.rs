//! From a workspace or an archive to its suites and their catalog.

pub mod archive;
pub mod cargo_lock;
mod features;
mod forgotten;
mod groups;
mod launch;
pub mod major;
mod marks;
mod mismatch;
mod ordinary;
mod scope;
mod shader_files;
mod suite;
mod targets;
mod unit_tests;
mod unrun;
pub mod workspace;

use std::path::PathBuf;

use gputest_metadata::catalog::SuiteCatalog;
use gputest_metadata::config::Config;
use gputest_metadata::query::Query;
use gputest_metadata::warning::Warning;
use rayon::prelude::*;
use tracing::{debug, debug_span};

pub use mismatch::other_wgpu;
pub use scope::Scope;
pub use shader_files::{ShaderFile, shader_files};
pub use suite::SuiteBinary;
use targets::{Invocation, Target, Targets};
use unrun::{TargetSource, Unrun, UnrunSearch};
use workspace::Workspace;

use crate::args::{CargoArgs, SourceArgs};
use crate::catalog::{Catalog, Suite, package_of};
use crate::error::Error;
use crate::interrupt::Scratch;
use crate::nextest::{self, Build, Nextest};
use crate::terminal;
use crate::terminal::trace::Stage;

/// Whether any member, selected or not, has a target that could be a suite.
pub fn has_suites(workspace: &Workspace) -> Result<bool, Error> {
    for package in workspace.metadata.workspace_packages() {
        if !workspace::uses_runtime(package) {
            continue;
        }
        let manifest = workspace::read_manifest(package.manifest_path.as_std_path())?;
        for target in &package.targets {
            if workspace::has_own_harness(&manifest, &target.name)
                || unit_tests::may_hold_cases(package, target)
            {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// Built suites, and what belongs to them.
pub struct Project {
    /// The directory of gputest.toml and gputest.lock.
    pub root: PathBuf,
    pub config: Config,
    pub scope: Scope,
    /// The suites in order of their ids. There is at least one.
    pub suites: Vec<SuiteBinary>,
    pub nextest: Nextest,
    pub build: Build,
    /// A hash of the archive that the project came from, if it came from one.
    pub archive: Option<String>,
    /// A warning for each test that was found and will not run. Under `--strict` they fail the run.
    pub warnings: Vec<Warning>,
    /// The same tests by package, and the suites that are left out, for an archive to store.
    unrun: Unrun,
    /// This holds an archive's files, the files of queries, and the links that keep the binaries.
    _scratch: Scratch,
}

impl Project {
    /// Fails if one of the suites with these indices cannot serve trials or measure coverage.
    pub fn require_trials(
        &self,
        feature: &'static str,
        suites: impl Iterator<Item = usize>,
    ) -> Result<(), Error> {
        let mut suites = suites.map(|index| &self.suites[index]);
        match suites.find(|suite| !suite.serves_trials) {
            Some(suite) => Err(Error::SuiteTooOld {
                suite: suite.id.clone(),
                feature,
            }),
            None => Ok(()),
        }
    }

    /// Unpacks the archive that `source` names, or else builds the workspace.
    pub fn open(source: &SourceArgs) -> Result<Self, Error> {
        if let Some(file) = &source.archive_file {
            return archive::open(file, &source.cargo);
        }
        let workspace = Workspace::read(&source.cargo)?;
        Self::build(&workspace, &source.cargo)
    }

    /// Builds the suites of the selected packages, and looks for tests that none of them runs.
    pub fn build(workspace: &Workspace, cargo: &CargoArgs) -> Result<Self, Error> {
        let _stage = Stage::enter(debug_span!("discover"));
        let root = workspace.root().to_owned();
        // A mistake in the file is better found before the build, which may take minutes.
        let config = Config::load(&root)?;
        let targets = Targets::new(workspace, cargo)?;
        let with_runtime = targets.with_runtime();
        if with_runtime.is_empty() {
            return Err(workspace.scope.no_suite_error());
        }
        let nextest = Nextest::find()?;
        let builder = Builder {
            nextest: &nextest,
            workspace,
            cargo,
            targets: &targets,
        };

        let candidates = targets.candidates()?;
        // The source is read while cargo works, so that it adds no time.
        let (built, sources) = std::thread::scope(|scope| {
            let reader = scope.spawn(|| {
                with_runtime
                    .into_iter()
                    .map(TargetSource::read)
                    .collect::<Vec<_>>()
            });
            let built = builder.build_candidates(&candidates);
            let sources = reader
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            (built, sources)
        });
        let mut built = built?;

        let mut scratch = Scratch::new(&std::env::temp_dir())?;
        let mut suites = Vec::new();
        if let Some(built) = &mut built {
            built.link_under_private_names(&mut scratch)?;
            suites = suite::find(built, &workspace.scope, &scratch)?;
        }
        for suite in &mut suites {
            suite.major = targets.major_of(package_of(&suite.id));
        }

        // This comes before the error for having no suite, since it may find what was meant for one.
        let search = UnrunSearch::new(workspace, &targets, &suites)?;
        let unrun = search.run(&sources, built.as_ref(), |wanted| builder.build(wanted))?;
        unrun.note_left_out();
        let mut build = match built {
            Some(build) if !suites.is_empty() => build,
            _ => {
                for warning in unrun.warnings() {
                    terminal::warning(warning);
                }
                return Err(workspace.scope.no_suite_error());
            }
        };
        // nextest would run each binary that it is told of, to list its tests.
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

    /// Gives the suite to ask for devices. The newest wgpu knows the most features and limits.
    pub fn suite_for_devices(&self) -> &SuiteBinary {
        let mut newest = &self.suites[0];
        for suite in &self.suites {
            if suite.major > newest.major {
                newest = suite;
            }
        }
        newest
    }

    /// Asks every suite for its cases, and puts them in their categories.
    pub fn catalog(&self) -> Result<Catalog, Error> {
        let _stage = Stage::enter(debug_span!("catalog"));
        let mut suites = Vec::new();
        let answers: Vec<Result<Result<SuiteCatalog, String>, Error>> = self
            .suites
            .par_iter()
            .map(|binary| binary.ask(&Query::Catalog))
            .collect();
        for (binary, answer) in self.suites.iter().zip(answers) {
            let id = binary.id.clone();
            let mut catalog = match answer? {
                Ok(catalog) => catalog,
                Err(cause) => return Err(Error::Declaration { suite: id, cause }),
            };
            self.config.categorize(&mut catalog);
            debug!(suite = %id, cases = catalog.cases.len(), "listed a suite");
            suites.push(Suite { id, catalog });
        }
        Ok(Catalog { suites })
    }
}

/// Builds targets of a workspace as tests, with the user's flags.
struct Builder<'a> {
    nextest: &'a Nextest,
    workspace: &'a Workspace,
    cargo: &'a CargoArgs,
    targets: &'a Targets<'a>,
}

impl Builder<'_> {
    /// Builds the targets that could be suites, or gives `None` if there are none.
    fn build_candidates(&self, candidates: &[Target<'_>]) -> Result<Option<Build>, Error> {
        if candidates.is_empty() {
            return Ok(None);
        }
        let Some(build) = self.build(candidates)? else {
            return Err(Error::Build {
                diagnosis: mismatch::two_runtimes(self.workspace)
                    .or_else(|| other_wgpu(self.workspace, self.cargo)),
            });
        };
        for candidate in candidates {
            // Cargo's flags cannot name every set of targets: see `Targets::flags`.
            let id = candidate.binary_id();
            if build.binary(&id).is_none() {
                return Err(Error::NotBuilt { suite: id });
            }
        }
        Ok(Some(build))
    }

    /// Builds `wanted`, or gives `None` if the build fails.
    fn build(&self, wanted: &[Target<'_>]) -> Result<Option<Build>, Error> {
        let mut all: Option<Build> = None;
        for Invocation { group, flags } in self.targets.invocations(wanted)? {
            if let Some(major) = group.major {
                terminal::status(
                    "Building",
                    format_args!("{} on wgpu {major}", group.names().join(", ")),
                );
            }
            let Some(binaries) = nextest::build(self.nextest, &group.cargo, &flags)? else {
                return Ok(None);
            };
            let build = Build::new(binaries, self.workspace.json.clone());
            match &mut all {
                Some(earlier) => earlier.extend(build),
                None => all = Some(build),
            }
        }
        Ok(all)
    }
}
