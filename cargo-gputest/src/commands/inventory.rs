//! The steps that most commands begin with: the catalog, checked against the workspace's files,
//! and then the selection.

use gputest_metadata::catalog::SuiteCatalog;
use gputest_metadata::filter::{self, Term};
use gputest_metadata::query::Query;

use crate::args::DeviceArgs;
use crate::catalog::{Catalog, package_of};
use crate::devices::{self, Devices};
use crate::discover::Project;
use crate::error::Error;
use crate::lockfile::{Drift, LockedSuite, Lockfile};
use crate::select::{self, AdhocCases, Filter, Selection};
use crate::terminal;

/// How many lines of drift an error shows.
const MOST_DRIFT_LINES: usize = 40;

pub struct Inventory {
    /// With the ad hoc cases in it.
    pub catalog: Catalog,
    /// The hash of the catalog without them.
    pub fingerprint: String,
    pub adhoc: AdhocCases,
    pub selection: Selection,
}

impl Inventory {
    /// Warns if the lockfile differs from the code, or fails if `locked`.
    pub fn take(project: &Project, mut filter: Filter, locked: bool) -> Result<Self, Error> {
        let mut catalog = project.catalog()?;
        let lockfile = Lockfile::load(&project.root)?;
        match check_lockfile(project, &catalog, lockfile.as_ref()) {
            Err(error) if locked => return Err(error),
            Err(Error::LockDiffers(_)) => terminal::warning(
                "gputest.lock differs from the code: `cargo gputest lock --check` shows how, and \
                 `cargo gputest lock` updates it",
            ),
            _ => {}
        }
        check_config_terms(project, &catalog, lockfile.as_ref())?;
        drop(lockfile);

        let fingerprint = catalog.fingerprint(catalog.ids());
        filter.adopt_letter_case(&catalog);
        let mut adhoc = AdhocCases::default();
        if filter.args.adhoc {
            let build = |suite: usize, names| project.suites[suite].ask(&Query::Adhoc(names));
            adhoc = select::add_adhoc_cases(&mut filter, &mut catalog, build)?;
        }
        let selection = filter.select(&catalog, &project.config, &adhoc)?;
        Ok(Self {
            catalog,
            fingerprint,
            adhoc,
            selection,
        })
    }

    /// Opening a GPU takes about as long as listing a large suite, so the two overlap.
    pub fn with_devices(
        project: &Project,
        filter: Filter,
        locked: bool,
        args: &DeviceArgs,
    ) -> Result<(Self, Devices), Error> {
        let terms = filter.include.clone();
        let (inventory, devices) = std::thread::scope(|scope| {
            let devices =
                scope.spawn(|| devices::choose(&project.suites[0], &project.config, args, &terms));
            (Self::take(project, filter, locked), devices.join())
        });
        let (inventory, devices) = (
            inventory?,
            devices.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?,
        );
        if devices.fell_back {
            terminal::note("found no usable hardware adapter, so falling back on software");
        }
        Ok((inventory, devices))
    }

    pub fn note_held_back(&self) {
        if self.selection.held_back > 0 {
            let cases = terminal::counted(self.selection.held_back, "opt-in case");
            terminal::note(format_args!(
                "{cases} left out: name their category, or pass --all"
            ));
        }
    }
}

pub fn check_lockfile(
    project: &Project,
    catalog: &Catalog,
    locked: Option<&Lockfile>,
) -> Result<(), Error> {
    let locked = locked.ok_or(Error::LockMissing)?;
    let drift = Drift::between(locked, &Lockfile::of(catalog), |suite| {
        project.scope.holds(suite)
    });
    if drift.is_empty() {
        return Ok(());
    }
    let shown = drift
        .lines()
        .take(MOST_DRIFT_LINES)
        .chain([drift.summary()]);
    Err(Error::LockDiffers(
        shown
            .map(|line| format!("  {line}"))
            .collect::<Vec<_>>()
            .join("\n"),
    ))
}

/// Fails on a term in gputest.toml that matches no case in the whole workspace. The lockfile speaks
/// for what was not built: other packages, and cases under other features.
pub fn check_config_terms(
    project: &Project,
    catalog: &Catalog,
    lockfile: Option<&Lockfile>,
) -> Result<(), Error> {
    let built = catalog.catalogs();
    let unmatched = dead_in(&built, project.config.terms().collect());
    let suites = || lockfile.iter().flat_map(|lockfile| &lockfile.suites);
    let is_locked = |package: &String| suites().any(|(id, _)| package_of(id) == package);
    if unmatched.is_empty() || !project.scope.others_with_suites.iter().all(is_locked) {
        return Ok(());
    }
    let locked: Vec<_> = suites()
        .map(|(_, suite)| suite)
        .map(LockedSuite::to_catalog)
        .collect();
    let locked = Vec::from_iter(&locked);
    match dead_in(&locked, unmatched).into_iter().next() {
        Some((table, term)) => {
            let hints = filter::why_dead(term, &[&built[..], &locked].concat());
            Err(Error::DeadConfigTerm {
                table,
                term: term.text().to_owned(),
                hints,
            })
        }
        None => Ok(()),
    }
}

/// Those of the terms, each with its table, that match no case of the catalogs.
fn dead_in<'a>(
    catalogs: &[&SuiteCatalog],
    terms: Vec<(String, &'a Term)>,
) -> Vec<(String, &'a Term)> {
    let live = filter::are_live(
        &Vec::from_iter(terms.iter().map(|(_, term)| *term)),
        catalogs,
    );
    std::iter::zip(terms, live)
        .filter(|(_, is_live)| !is_live)
        .map(|(term, _)| term)
        .collect()
}
