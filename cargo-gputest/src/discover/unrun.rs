//! Finding the tests that a run would pass over.
//!
//! The source only says which targets are worth a look. Those are then built, and what the compiler
//! has put in their binaries decides, so no spelling, macro or `cfg` misleads.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use cargo_metadata::{DependencyKind, Package};
use gputest_metadata::protocol::unrun;
use gputest_metadata::warning::Warning;
use gputest_source::{Kind as SiteKind, Site};
use serde::{Deserialize, Serialize};

use super::targets::{Kind, Target, Targets};
use super::workspace::{RUNTIME, Workspace};
use super::{SuiteBinary, forgotten, marks};
use crate::catalog::package_of;
use crate::error::Error;
use crate::nextest::Build;

/// The tests that will not run, each with its package. Archives store it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Unrun {
    pub warnings: BTreeSet<(String, Warning)>,
    /// About the suites whose features are off. That is their author's wish, so it fails no run.
    pub left_out: BTreeSet<(String, String)>,
}

impl Unrun {
    pub fn warnings(&self) -> Vec<Warning> {
        self.warnings
            .iter()
            .map(|(_, warning)| warning.clone())
            .collect()
    }

    /// Keeps what is about these packages.
    pub fn narrow(&mut self, packages: &BTreeSet<String>) {
        self.warnings
            .retain(|(package, _)| packages.contains(package));
        self.left_out
            .retain(|(package, _)| packages.contains(package));
    }
}

/// A target, and where its source may declare tests.
pub struct Outline<'a> {
    target: Target<'a>,
    sites: Vec<Site>,
}

impl<'a> Outline<'a> {
    pub fn read(target: Target<'a>) -> Self {
        if !is_worth_reading(&target) {
            return Self {
                target,
                sites: Vec::new(),
            };
        }
        Self {
            target,
            sites: gputest_source::sites(target.cargo.src_path.as_std_path()),
        }
    }
}

/// One search of a workspace whose suites are built.
pub struct Search<'a> {
    workspace: &'a Workspace,
    targets: &'a Targets<'a>,
    /// The `file:line` of each function that a suite runs.
    run: BTreeSet<String>,
    /// How many of those each file has.
    run_files: BTreeMap<PathBuf, usize>,
    /// Whether every suite of the workspace has said what it runs. If not, a library's case may be
    /// run by one that has not.
    knows_every_suite: bool,
    /// Whether the suites were built with the first release of the runtime, which leaves no marks.
    has_old_runtime: bool,
    found: Unrun,
}

impl<'a> Search<'a> {
    pub fn new(
        workspace: &'a Workspace,
        targets: &'a Targets<'a>,
        suites: &[SuiteBinary],
    ) -> Result<Self, Error> {
        let mut run = BTreeSet::new();
        let mut knows_every_suite = workspace.scope.others_with_suites.is_empty();
        let mut has_old_runtime = false;
        let mut found = Unrun::default();
        for suite in suites {
            let Some(survey) = suite.survey()? else {
                knows_every_suite = false;
                has_old_runtime = true;
                continue;
            };
            run.extend(survey.functions);
            for warning in survey.warnings {
                found
                    .warnings
                    .insert((package_of(&suite.id).to_owned(), warning));
            }
        }
        let mut run_files = BTreeMap::new();
        for file in run
            .iter()
            .filter_map(|at| file_of(workspace, at).canonicalize().ok())
        {
            *run_files.entry(file).or_default() += 1;
        }
        Ok(Self {
            workspace,
            targets,
            run,
            run_files,
            knows_every_suite,
            has_old_runtime,
            found,
        })
    }

    /// Looks through the targets that are not suites. `built` holds those that have a harness of
    /// their own, and `build` builds others, or gives `None` if that fails.
    pub fn among(
        mut self,
        outlines: &[Outline<'a>],
        suites: &[SuiteBinary],
        built: Option<&Build>,
        build: impl FnOnce(&[Target<'a>]) -> Result<Option<Build>, Error>,
    ) -> Result<Unrun, Error> {
        let mut suspects = Vec::new();
        for outline @ Outline { target, sites } in outlines {
            let id = target.binary_id();
            if suites.iter().any(|suite| suite.id == id) {
                continue;
            }
            if let Some(binary) = built.and_then(|built| built.binary(&id)) {
                self.judge(outline, binary)?;
            } else if self.is_suspect(target, sites) {
                let lacking = self.targets.lacking(target)?;
                if lacking.is_empty() {
                    suspects.push(outline);
                } else if target.could_be_suite {
                    self.leave_out(target, &lacking);
                }
            }
        }

        if !suspects.is_empty() {
            let built = build(
                &suspects
                    .iter()
                    .map(|outline| outline.target)
                    .collect::<Vec<_>>(),
            )?;
            for outline @ Outline { target, .. } in suspects {
                match built
                    .as_ref()
                    .and_then(|built| built.binary(&target.binary_id()))
                {
                    Some(binary) => self.judge(outline, binary)?,
                    None => self.warn(target.package, unrun::target_not_built(&target.to_string())),
                }
            }
        }
        self.find_unread_files(outlines);
        Ok(self.found)
    }

    fn is_suspect(&self, target: &Target<'_>, sites: &[Site]) -> bool {
        let is_test_code = |site: &Site| target.kind == Kind::Test || site.only_under_test;
        if sites
            .iter()
            .any(|site| site.kind != SiteKind::Test && is_test_code(site))
        {
            return true;
        }

        let can_name_runtime = matches!(target.kind, Kind::Example | Kind::Bench)
            || (target.package.dependencies.iter())
                .any(|it| it.name == RUNTIME && it.kind == DependencyKind::Normal);
        if !can_name_runtime || target.kind == Kind::Library && !self.knows_every_suite {
            return false;
        }
        // Other code is full of macros, so there only what looks like a case is worth a build, in a
        // file that has more of them than suites run.
        let mut cases: BTreeMap<&Path, usize> = BTreeMap::new();
        for site in sites.iter().filter(|site| site.kind == SiteKind::Case) {
            *cases.entry(&site.file).or_default() += 1;
        }
        cases
            .into_iter()
            .any(|(file, count)| self.run_files.get(file).is_none_or(|&run| run < count))
    }

    /// Holds a binary that is no suite to account for the GPU tests that its own target put in it.
    fn judge(
        &mut self,
        Outline { target, sites }: &Outline<'_>,
        binary: &Path,
    ) -> Result<(), Error> {
        if self.has_old_runtime
            && target.kind == Kind::Test
            && let Some(site) = sites.iter().find(|site| is_plainly_a_case(site))
        {
            return Err(not_a_suite(target, site.file.display().to_string()));
        }
        for trace in marks::traces(binary)? {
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
                && !gputest_source::is_only_under_test(sites, &file, &trace.function);
            if !self.run.contains(&trace.location) && !may_run_elsewhere {
                let warning = unrun::case_outside_a_suite(&trace.function, &trace.location);
                self.warn(target.package, warning);
            }
        }
        Ok(())
    }

    fn leave_out(&mut self, target: &Target<'_>, lacking: &[&str]) {
        self.knows_every_suite = false;
        let note = format!(
            "{} is left out, since it needs `--features {}`",
            target.binary_id(),
            lacking.join(",")
        );
        self.found
            .left_out
            .insert((target.package.name.to_string(), note));
    }

    /// A forgotten `mod` leaves no evidence in any binary.
    fn find_unread_files(&mut self, outlines: &[Outline<'a>]) {
        let sites = Vec::from_iter(outlines.iter().flat_map(|outline| &outline.sites));
        let mut read: BTreeSet<_> = sites.iter().map(|site| site.file.clone()).collect();
        read.extend(self.run_files.keys().cloned());
        let root = self.workspace.root();
        let root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
        for of_package in outlines.chunk_by(|a, b| a.target.package.id == b.target.package.id) {
            let package = of_package[0].target.package;
            let read_targets = of_package
                .iter()
                .map(|it| it.target)
                .filter(is_worth_reading);
            let targets = Vec::from_iter(read_targets);
            for file in forgotten::files(self.workspace, package, &targets, &sites, &read) {
                let shown = file.strip_prefix(&root).unwrap_or(&file);
                self.warn(
                    package,
                    unrun::file_in_no_target(&shown.display().to_string()),
                );
            }
        }
    }

    fn warn(&mut self, package: &Package, warning: Warning) {
        self.found
            .warnings
            .insert((package.name.to_string(), warning));
    }
}

/// The runtime's own unit tests declare functions in order to list them.
fn is_worth_reading(target: &Target<'_>) -> bool {
    target.package.name != RUNTIME || target.kind != Kind::Library
}

fn not_a_suite(target: &Target<'_>, location: String) -> Error {
    let manifest = target.package.manifest_path.clone().into();
    Error::NotASuite {
        target: target.cargo.name.clone(),
        manifest,
        location,
    }
}

/// Whether the source alone leaves no doubt: the usual spelling, and no `cfg` in the way.
fn is_plainly_a_case(site: &Site) -> bool {
    let spelling = match (site.kind, &*site.name) {
        (SiteKind::Case, _) => "#[gputest",
        (SiteKind::Opaque, "main!") => "gputest_runtime::main!",
        _ => return false,
    };
    let text = std::fs::read_to_string(&site.file).unwrap_or_default();
    site.conditions.is_empty()
        && text
            .lines()
            .any(|line| line.trim_start().starts_with(spelling))
}

/// The file of a `file:line`, which the compiler gives from the workspace root.
fn file_of(workspace: &Workspace, location: &str) -> PathBuf {
    workspace
        .root()
        .join(location.rsplit_once(':').map_or(location, |(file, _)| file))
}
