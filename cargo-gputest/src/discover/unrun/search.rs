//! The search through the targets that are not suites, and the files that are in no target.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use cargo_metadata::{DependencyKind, Package};
use gputest_metadata::protocol::unrun;
use gputest_metadata::warning::Warning;
use gputest_source::{Kind as SiteKind, Site};
use tracing::{debug, debug_span};

use super::found::Unrun;
use crate::catalog::package_of;
use crate::discover::suite::SuiteBinary;
use crate::discover::targets::{Kind, Target, Targets};
use crate::discover::workspace::{RUNTIME, Workspace};
use crate::discover::{forgotten, marks};
use crate::error::Error;
use crate::nextest::Build;
use crate::terminal::trace::Stage;

/// A target, and the places where its source may declare tests.
pub struct TargetSource<'a> {
    target: Target<'a>,
    sites: Vec<Site>,
}

impl<'a> TargetSource<'a> {
    pub fn read(target: Target<'a>) -> Self {
        let sites = if is_worth_reading(&target) {
            gputest_source::sites(target.cargo.src_path.as_std_path())
        } else {
            Vec::new()
        };
        Self { target, sites }
    }
}

/// One search of a workspace whose suites are built.
pub struct UnrunSearch<'a> {
    workspace: &'a Workspace,
    targets: &'a Targets<'a>,
    suites: &'a [SuiteBinary],
    /// The `file:line` of each function that a suite runs.
    run_functions: BTreeSet<String>,
    /// How many functions the suites run in each file, by its canonical path.
    run_counts: BTreeMap<PathBuf, usize>,
    /// Whether every suite of the workspace has said what it runs. If not, a library's case may be
    /// run by one that has not.
    knows_every_suite: bool,
    /// Whether the suites were built with the first release of the runtime, which leaves no marks.
    has_old_runtime: bool,
    found: Unrun,
}

impl<'a> UnrunSearch<'a> {
    /// Asks each suite what it runs.
    pub fn new(
        workspace: &'a Workspace,
        targets: &'a Targets<'a>,
        suites: &'a [SuiteBinary],
    ) -> Result<Self, Error> {
        let mut search = Self {
            workspace,
            targets,
            suites,
            run_functions: BTreeSet::new(),
            run_counts: BTreeMap::new(),
            knows_every_suite: workspace.scope.others_with_suites.is_empty(),
            has_old_runtime: false,
            found: Unrun::default(),
        };
        for suite in suites {
            let Some(survey) = suite.survey()? else {
                search.knows_every_suite = false;
                search.has_old_runtime = true;
                continue;
            };
            search.run_functions.extend(survey.functions);
            let package = package_of(&suite.id);
            for warning in survey.warnings {
                search.found.warnings.insert((package.to_owned(), warning));
            }
        }
        for location in &search.run_functions {
            if let Ok(file) = file_of(workspace, location).canonicalize() {
                *search.run_counts.entry(file).or_default() += 1;
            }
        }
        Ok(search)
    }

    /// Looks through the targets that are not suites. `built` holds those that have a harness of
    /// their own, and `build` builds others, or gives `None` if that fails.
    pub fn run(
        mut self,
        sources: &[TargetSource<'a>],
        built: Option<&Build>,
        build: impl FnOnce(&[Target<'a>]) -> Result<Option<Build>, Error>,
    ) -> Result<Unrun, Error> {
        let _stage = Stage::enter(debug_span!("find_unrun_tests"));
        let mut to_build = Vec::new();
        for source in sources {
            let target = &source.target;
            let id = target.binary_id();
            let is_suite = self.suites.iter().any(|suite| suite.id == id);
            // A library's unit tests may be a suite, which runs none of the library's other cases.
            if (is_suite && target.kind == Kind::Test) || !is_worth_reading(target) {
                continue;
            }
            if let Some(binary) = built.and_then(|built| built.binary(&id)) {
                self.check_binary(source, binary)?;
            } else if self.may_hold_unrun_tests(source) {
                let missing = self.targets.missing_features(target)?;
                if missing.is_empty() {
                    to_build.push(source);
                } else if target.could_be_suite {
                    self.leave_out(target, &missing);
                }
            }
        }

        if !to_build.is_empty() {
            let targets: Vec<Target<'a>> = to_build.iter().map(|source| source.target).collect();
            debug!(
                targets = targets.len(),
                "building targets that may hold GPU tests"
            );
            let built = build(&targets)?;
            for source in to_build {
                let target = &source.target;
                let binary = built
                    .as_ref()
                    .and_then(|built| built.binary(&target.binary_id()));
                match binary {
                    Some(binary) => self.check_binary(source, binary)?,
                    None => self.warn(target.package, unrun::target_not_built(&target.to_string())),
                }
            }
        }
        self.find_forgotten_files(sources);
        Ok(self.found)
    }

    /// Whether a target's source gives enough reason to build it.
    fn may_hold_unrun_tests(&self, source: &TargetSource<'_>) -> bool {
        let TargetSource { target, sites } = source;
        // In test code, any macro may expand to a case. Only a plain `#[test]` cannot be one.
        for site in sites {
            let is_test_code = target.kind == Kind::Test || site.is_for_tests;
            if is_test_code && site.kind != SiteKind::Test {
                return true;
            }
        }

        if !can_name_runtime_outside_tests(target) {
            return false;
        }
        if target.kind == Kind::Library && !self.knows_every_suite {
            return false;
        }
        // Other code is full of macros, so there only what looks like a case is worth a build, in a
        // file that has more of them than suites run.
        let mut case_counts: BTreeMap<&Path, usize> = BTreeMap::new();
        for site in sites.iter().filter(|site| site.kind == SiteKind::Case) {
            *case_counts.entry(&site.file).or_default() += 1;
        }
        case_counts.into_iter().any(|(file, declared)| {
            let run = self.run_counts.get(file).copied().unwrap_or(0);
            declared > run
        })
    }

    /// Looks in a binary that is no suite for the GPU tests that its own target put there. In an
    /// integration test one is an error, and elsewhere a warning unless a suite runs it.
    fn check_binary(&mut self, source: &TargetSource<'_>, binary: &Path) -> Result<(), Error> {
        let TargetSource { target, sites } = source;
        // Without marks, the source is all that there is to go by.
        if self.has_old_runtime
            && target.kind == Kind::Test
            && let Some(site) = sites.iter().find(|site| is_plainly_a_case(site))
        {
            return Err(not_a_suite(target, site.file.display().to_string()));
        }
        for trace in marks::traces(binary)? {
            // The binary also holds the marks of the crates that it links.
            if trace.krate != target.crate_name() {
                continue;
            }
            if target.kind == Kind::Test {
                // A library may have the same name as the test.
                if trace.in_test_target {
                    return Err(not_a_suite(target, trace.location));
                }
                continue;
            }
            let file = file_of(self.workspace, &trace.location);
            let may_run_elsewhere = target.kind == Kind::Library
                && !self.knows_every_suite
                && !gputest_source::is_for_tests(sites, &file, &trace.function);
            if !self.run_functions.contains(&trace.location) && !may_run_elsewhere {
                let warning = unrun::case_outside_a_suite(&trace.function, &trace.location);
                self.warn(target.package, warning);
            }
        }
        Ok(())
    }

    /// Notes a suite that is not built, since these features are off.
    fn leave_out(&mut self, target: &Target<'_>, missing_features: &[&str]) {
        self.knows_every_suite = false;
        let note = format!(
            "{} is left out, since it needs `--features {}`",
            target.binary_id(),
            missing_features.join(",")
        );
        self.found
            .left_out
            .insert((target.package.name.to_string(), note));
    }

    /// Warns of the files with tests that no `mod` names, which leave no evidence in any binary.
    fn find_forgotten_files(&mut self, sources: &[TargetSource<'a>]) {
        let sites: Vec<&Site> = sources.iter().flat_map(|source| &source.sites).collect();
        let mut compiled: BTreeSet<PathBuf> = sites.iter().map(|site| site.file.clone()).collect();
        compiled.extend(self.run_counts.keys().cloned());
        // The files have canonical paths, and are shown from the root.
        let root = self.workspace.root();
        let root = root.canonicalize().unwrap_or_else(|_| root.to_owned());

        // The targets of one package stand together.
        for group in sources.chunk_by(|one, next| one.target.package.id == next.target.package.id) {
            let package = group[0].target.package;
            let targets: Vec<Target<'a>> = group
                .iter()
                .map(|source| source.target)
                .filter(is_worth_reading)
                .collect();
            for file in forgotten::files(self.workspace, package, &targets, &sites, &compiled) {
                let shown = file.strip_prefix(&root).unwrap_or(&file).display();
                self.warn(package, unrun::file_in_no_target(&shown.to_string()));
            }
        }
    }

    fn warn(&mut self, package: &Package, warning: Warning) {
        self.found
            .warnings
            .insert((package.name.to_string(), warning));
    }
}

fn is_worth_reading(target: &Target<'_>) -> bool {
    // The runtime's own unit tests declare functions only in order to list them.
    target.package.name != RUNTIME || target.kind != Kind::Library
}

fn can_name_runtime_outside_tests(target: &Target<'_>) -> bool {
    // Examples and benchmarks see the dev-dependencies too.
    if matches!(target.kind, Kind::Example | Kind::Bench) {
        return true;
    }
    let dependencies = &target.package.dependencies;
    dependencies
        .iter()
        .any(|dependency| dependency.name == RUNTIME && dependency.kind == DependencyKind::Normal)
}

fn not_a_suite(target: &Target<'_>, location: String) -> Error {
    Error::NotASuite {
        target: target.cargo.name.clone(),
        manifest: target.package.manifest_path.clone().into(),
        location,
    }
}

/// Whether the source alone leaves no doubt: the usual spelling, and no `cfg` in the way.
fn is_plainly_a_case(site: &Site) -> bool {
    let spelling = match site.kind {
        SiteKind::Case => "#[gputest",
        SiteKind::Opaque if site.name == "main!" => "gputest_runtime::main!",
        _ => return false,
    };
    if !site.conditions.is_empty() {
        return false;
    }
    let text = std::fs::read_to_string(&site.file).unwrap_or_default();
    text.lines()
        .any(|line| line.trim_start().starts_with(spelling))
}

/// Gives the file of a `file:line`, which the compiler spells from the workspace root.
fn file_of(workspace: &Workspace, location: &str) -> PathBuf {
    let (file, _line) = location.rsplit_once(':').unwrap_or((location, ""));
    workspace.root().join(file)
}
