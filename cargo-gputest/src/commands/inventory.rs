//! The steps that most commands begin with: the catalog, checked against the workspace's files,
//! and then the selection.

use gputest_metadata::catalog::SuiteCatalog;
use gputest_metadata::device::Device;
use gputest_metadata::filter::{self, Term};
use gputest_metadata::query::Query;
use tracing::debug_span;

use crate::args::DeviceArgs;
use crate::catalog::Catalog;
use crate::demand::Demand;
use crate::devices::{self, Devices};
use crate::discover::{Project, SuiteBinary};
use crate::error::Error;
use crate::lockfile::{Drift, LockedSuite, Lockfile};
use crate::select::{self, AdhocCases, Filter, Selection};
use crate::terminal;
use crate::terminal::trace::Stage;

/// How many lines of drift an error shows.
const MOST_DRIFT_LINES: usize = 40;

/// The cases of a project, and those of them that a command selects.
pub struct Inventory {
    /// The declared cases, and the ad hoc ones too.
    pub catalog: Catalog,
    /// The hash of the declared cases alone.
    pub fingerprint: String,
    pub adhoc: AdhocCases,
    pub selection: Selection,
}

impl Inventory {
    /// Lists the project's cases and applies `filter`. A lockfile that differs from the code is a
    /// warning, or an error if `locked`.
    pub fn new(project: &Project, mut filter: Filter, locked: bool) -> Result<Self, Error> {
        let mut catalog = project.catalog()?;
        check_workspace_files(project, &catalog, locked)?;

        let _stage = Stage::enter(debug_span!("select"));
        // This comes before any ad hoc case is added, since it stands for the code.
        let fingerprint = catalog.fingerprint(catalog.ids());
        filter.adopt_letter_case(&catalog);
        let mut adhoc = AdhocCases::default();
        if filter.args.adhoc {
            let ask_suite = |suite: usize, names| project.suites[suite].ask(&Query::Adhoc(names));
            adhoc = select::add_adhoc_cases(&mut filter, &mut catalog, ask_suite)?;
        }
        let selection = filter.select(&catalog, &project.config, &adhoc)?;
        Ok(Self {
            catalog,
            fingerprint,
            adhoc,
            selection,
        })
    }

    /// Does what [`Self::new`] does, and chooses the devices too.
    pub fn with_devices(
        project: &Project,
        filter: Filter,
        locked: bool,
        args: &DeviceArgs,
    ) -> Result<(Self, Devices), Error> {
        let terms = filter.include.clone();
        let wishes = devices::wishes_from_flags(args, &project.config);
        let choose_adapters =
            || devices::choose(project.suite_for_devices(), &project.config, args, &terms);
        // Opening a GPU takes about as long as listing a large suite, so the two overlap. Where there
        // are host cases, only the selection or a flag can tell whether any adapter is needed.
        let (inventory, chosen_early) = std::thread::scope(|scope| {
            let chooser = scope.spawn(|| {
                if !wishes.name_an_adapter()
                    && project.suites.iter().any(SuiteBinary::may_have_host_cases)
                {
                    return None;
                }
                Some(choose_adapters())
            });
            let inventory = Self::new(project, filter, locked);
            let devices = chooser
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            (inventory, devices)
        });
        // A mistake in the selection is reported first, so that it looks the same on every machine.
        let inventory = inventory?;
        let demand = Demand::new(&inventory.catalog, &inventory.selection, &wishes)?;

        let mut devices = Devices::default();
        if demand.adapters {
            devices = chosen_early.unwrap_or_else(choose_adapters)?;
            devices.ask_older_suites(&project.suites);
        } else if wishes.name_an_adapter() {
            // It would run nothing, but passes on the host must not hide that it is missing.
            chosen_early.unwrap_or_else(choose_adapters)?;
        }
        if demand.host {
            devices.all.push(Device::host());
        }
        if let Some(note) = demand.left_out {
            terminal::note(note);
        }
        if devices.fell_back {
            terminal::note("found no usable hardware adapter, so falling back on software");
        }
        Ok((inventory, devices))
    }

    /// Says how many opt-in cases the selection has left out, if any.
    pub fn note_held_back(&self) {
        if self.selection.held_back > 0 {
            let cases = terminal::counted(self.selection.held_back, "opt-in case");
            terminal::note(format_args!(
                "{cases} left out: name their category, or pass --all"
            ));
        }
    }
}

/// Checks gputest.lock and gputest.toml against the catalog.
fn check_workspace_files(project: &Project, catalog: &Catalog, locked: bool) -> Result<(), Error> {
    let _stage = Stage::enter(debug_span!("check_files"));
    let lockfile = Lockfile::load(&project.root)?;
    match check_lockfile(project, catalog, lockfile.as_ref()) {
        Err(error)
            if locked && !is_only_missing_unit_tests(project, catalog, lockfile.as_ref()) =>
        {
            return Err(error);
        }
        Err(Error::LockDiffers { .. }) => terminal::warning(
            "gputest.lock differs from the code: `cargo gputest lock --check` shows how, and \
             `cargo gputest lock` updates it",
        ),
        // Without `--locked`, a workspace need not have a lockfile.
        Ok(()) | Err(_) => {}
    }
    check_config_terms(project, catalog, lockfile.as_ref())
}

/// Whether the lockfile differs only in knowing nothing of some suites under `src`. Release 0.1.0 did
/// not run those, so its lockfiles lack them, and must pass unless the workspace is strict.
fn is_only_missing_unit_tests(
    project: &Project,
    catalog: &Catalog,
    lockfile: Option<&Lockfile>,
) -> bool {
    let Some(lockfile) = lockfile else {
        return false;
    };
    let is_compared = |suite: &str| {
        let is_under_src = !suite.contains("::") || suite.contains("::bin/");
        project.scope.holds(suite) && (!is_under_src || lockfile.suites.contains_key(suite))
    };
    let current = Lockfile::from_catalog(catalog);
    !project.config.strict && Drift::between(lockfile, &current, is_compared).is_empty()
}

/// Fails if there is no lockfile, or if it differs from the catalog in the selected packages.
pub fn check_lockfile(
    project: &Project,
    catalog: &Catalog,
    lockfile: Option<&Lockfile>,
) -> Result<(), Error> {
    let Some(lockfile) = lockfile else {
        return Err(Error::LockMissing);
    };
    let current = Lockfile::from_catalog(catalog);
    let drift = Drift::between(lockfile, &current, |suite| project.scope.holds(suite));
    if drift.is_empty() {
        return Ok(());
    }
    let mut lines: Vec<String> = drift.lines().take(MOST_DRIFT_LINES).collect();
    lines.push(drift.summary());
    Err(Error::LockDiffers { lines })
}

/// Fails on a term in gputest.toml that matches no case in the whole workspace. The lockfile speaks
/// for what was not built: other packages, and cases under other features.
pub fn check_config_terms(
    project: &Project,
    catalog: &Catalog,
    lockfile: Option<&Lockfile>,
) -> Result<(), Error> {
    let built = catalog.catalogs();
    let unmatched = unmatched_terms(project.config.terms().collect(), &built);
    if unmatched.is_empty() {
        return Ok(());
    }

    let empty = Lockfile::default();
    let lockfile = lockfile.unwrap_or(&empty);
    let not_built = &project.scope.others_with_suites;
    if !not_built
        .iter()
        .all(|package| lockfile.has_package(package))
    {
        // Nothing is known of one package's cases, and the terms may match those.
        return Ok(());
    }

    let locked: Vec<SuiteCatalog> = lockfile
        .suites
        .values()
        .map(LockedSuite::to_catalog)
        .collect();
    let locked: Vec<&SuiteCatalog> = locked.iter().collect();
    let Some((table, term)) = unmatched_terms(unmatched, &locked).into_iter().next() else {
        return Ok(());
    };
    Err(Error::UnmatchedConfigTerm {
        table,
        term: term.text().to_owned(),
        hints: filter::why_dead(term, &[built, locked].concat()),
    })
}

/// Keeps those of the terms, each with the name of its table, that match no case of the catalogs.
fn unmatched_terms<'a>(
    terms: Vec<(String, &'a Term)>,
    catalogs: &[&SuiteCatalog],
) -> Vec<(String, &'a Term)> {
    let bare_terms: Vec<&Term> = terms.iter().map(|(_, term)| *term).collect();
    let matched = filter::are_live(&bare_terms, catalogs);
    let mut unmatched = Vec::new();
    for (term, has_match) in terms.into_iter().zip(matched) {
        if !has_match {
            unmatched.push(term);
        }
    }
    unmatched
}
