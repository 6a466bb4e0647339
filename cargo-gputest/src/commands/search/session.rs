//! What `fuzz` and `shrink` begin with: the selected cases by test function, and a way to run names.

use std::collections::BTreeMap;
use std::sync::{PoisonError, RwLock};
use std::time::Instant;

use gputest_metadata::filter::Term;
use gputest_metadata::protocol::Settings;
use gputest_metadata::query::{Adhoc, Query};
use gputest_metadata::record::Record;
use gputest_metadata::trial::{Answer, Request};
use gputest_metadata::variation::Variation;

use crate::args::RunArgs;
use crate::catalog::{Case, CaseId};
use crate::commands::inventory::Inventory;
use crate::commands::run;
use crate::devices::Devices;
use crate::discover::Project;
use crate::error::Error;
use crate::execute::{DEFAULT_TIMEOUT, TrialDirectory, TrialServer};
use crate::interrupt;
use crate::plan::{Partition, Plan};
use crate::search::{Base, Care, Finding, Function, Tester};
use crate::select::{Filter, Placement, Selection};

/// The built suites, with the selection on its devices.
pub struct Session {
    pub project: Project,
    pub inventory: Inventory,
    pub devices: Devices,
    pub plan: Plan,
    terms: Vec<Term>,
    directory: TrialDirectory,
    /// A heavy case holds this alone, and the others share it.
    turns: RwLock<()>,
}

/// The selected cases of one suite that one device can run.
pub struct Group {
    pub suite: usize,
    pub device: String,
    pub functions: Vec<(Function, Vec<Base>)>,
}

/// Runs names of one suite on one device, until a deadline.
pub struct WorkerTester<'a> {
    server: TrialServer,
    suite: &'a str,
    device: &'a str,
    deadline: Instant,
    turns: &'a RwLock<()>,
}

impl Session {
    pub fn open(args: &RunArgs) -> Result<Self, Error> {
        let filter = Filter::read(args.select.clone())?;
        let terms = filter.include.clone();
        let project = Project::open(&args.source)?;
        let locked = args.source.cargo.locked;
        let (inventory, devices) =
            Inventory::with_devices(&project, filter, locked, &args.devices)?;
        project.require_trials(
            "fuzz or shrink",
            inventory.selection.cases.keys().map(|id| id.suite),
        )?;
        let shard = args.select.partition;
        let plan = Plan::new(
            &inventory.catalog,
            &project.config,
            &inventory.selection,
            shard,
            &devices,
        );

        let mut settings = Settings {
            trials: true,
            ..run::settings(args, &project, &devices)?
        };
        // Other data often makes a check weak, and that is no fault of a kernel.
        settings.config.strict = false;
        Ok(Self {
            directory: TrialDirectory::new(&project, &settings)?,
            project,
            inventory,
            devices,
            plan,
            terms,
            turns: RwLock::default(),
        })
    }

    pub fn groups(&self) -> Vec<Group> {
        let mut groups = Vec::new();
        for partition in &self.plan.partitions {
            for ids in partition.runs.chunk_by(|one, next| one.suite == next.suite) {
                groups.push(Group {
                    suite: ids[0].suite,
                    device: partition.device.label.clone(),
                    functions: self.functions(ids),
                });
            }
        }
        groups
    }

    /// Starts a process that runs names of the suite with this index, on the device with this label.
    pub fn tester<'a>(
        &'a self,
        suite: usize,
        device: &'a str,
        deadline: Instant,
    ) -> Result<WorkerTester<'a>, Error> {
        let suite = &self.project.suites[suite];
        Ok(WorkerTester {
            server: self.directory.start(suite)?,
            suite: &suite.id,
            device,
            deadline,
            turns: &self.turns,
        })
    }

    /// Whether its suite declares the case that a finding has come to.
    pub fn declares(&self, finding: &Finding) -> bool {
        let Record { suite, name, .. } = &finding.shrunk.answer.record;
        let inventory = &self.inventory;
        inventory.catalog.find(suite, name).is_some() && !inventory.adhoc.names.contains(name)
    }

    /// Adds the cases of `records` to the catalog, where they are not in it.
    pub fn add_cases(&mut self, records: &[Record]) -> Result<(), Error> {
        let inventory = &mut self.inventory;
        for (suite, binary) in inventory
            .catalog
            .suites
            .iter_mut()
            .zip(&self.project.suites)
        {
            let is_new = |record: &&Record| {
                record.suite == suite.id && suite.catalog.position(&record.name).is_none()
            };
            let names: Vec<_> = records
                .iter()
                .filter(is_new)
                .map(|it| it.name.clone())
                .collect();
            if !names.is_empty() {
                inventory.adhoc.names.extend(names.clone());
                let built: Adhoc = binary.ask(&Query::Adhoc(names))?;
                suite.catalog.absorb(&built.catalog);
            }
        }
        Ok(())
    }

    /// Makes the selection and the plan those of a run that has given just these records, and gives
    /// the records back with none twice.
    pub fn select_only(&mut self, mut records: Vec<Record>) -> Result<Vec<Record>, Error> {
        let key = |record: &Record| {
            (
                record.device.clone(),
                record.suite.clone(),
                record.name.clone(),
            )
        };
        // A finding may have shrunk to a declared case, and then its record has more to say.
        records.reverse();
        records.sort_by_key(|record| (key(record), record.is_as_expected()));
        records.dedup_by_key(|record| key(record));
        self.add_cases(&records)?;

        let mut selection = Selection::default();
        let mut partitions = Vec::new();
        for device in self.plan.devices() {
            let own = records
                .iter()
                .filter(|record| record.device == device.label);
            let runs: Vec<_> = own
                .filter_map(|it| self.inventory.catalog.find(&it.suite, &it.name))
                .collect();
            selection
                .cases
                .extend(runs.iter().map(|&id| (id, Placement::default())));
            partitions.push(Partition {
                device: device.clone(),
                runs,
                skips: Vec::new(),
            });
        }
        self.inventory.selection = selection;
        self.plan = Plan { partitions };
        Ok(records)
    }

    /// The functions of some cases of one suite, each with those of the cases that are its own.
    fn functions(&self, ids: &[CaseId]) -> Vec<(Function, Vec<Base>)> {
        let catalog = &self.inventory.catalog;
        // An ad hoc case may have a signature of its own, but it has its function's location.
        let identity = |case: Case<'_>| {
            (
                case.signature.location.clone(),
                case.signature.family.clone(),
            )
        };
        let mut selected: BTreeMap<_, Vec<CaseId>> = BTreeMap::new();
        for &id in ids {
            selected
                .entry(identity(catalog.case(id)))
                .or_default()
                .push(id);
        }

        let mut functions = Vec::new();
        for (own_identity, ids) in selected {
            let suite = ids[0].suite;
            let signature = catalog.case(ids[0]).signature;
            let family = catalog.suites[suite]
                .catalog
                .family_range(&signature.family);
            let cases = family.map(|case| catalog.case(CaseId { suite, case }));
            let own = cases.filter(|&case| identity(case) == own_identity);
            let function = Function::new(signature, own.map(|case| case.name));
            let bases = ids
                .iter()
                .map(|&id| self.base(&function, catalog.case(id)))
                .collect();
            functions.push((function, bases));
        }
        functions
    }

    fn base(&self, function: &Function, case: Case<'_>) -> Base {
        let mut terms = self.terms.clone();
        for term in &mut terms {
            term.adopt_letter_case(std::iter::once(case.signature.family.as_str()));
        }
        // An ad hoc term need not spell its values as its case does.
        let is_adhoc = self.inventory.adhoc.names.contains(case.name);
        terms.retain(|term| {
            term.fit(case.name, case.signature).is_some()
                || (is_adhoc && term.matches_family(&case.signature.family))
        });
        let keys = function
            .signature
            .keys
            .iter()
            .cloned()
            .chain(Variation::keys());
        let mut fixed_keys: Vec<_> = keys.map(|key| key.name).collect();
        // A term that leaves a key open asks for it to be varied, whatever another one gives.
        fixed_keys.retain(|key| !terms.is_empty() && terms.iter().all(|term| term.has_key(key)));
        let needs = &case.traits.needs;
        Base {
            point: function.point(case.name),
            fixed_keys,
            is_heavy: needs.exclusive || needs.memory > 0,
        }
    }
}

impl Tester for WorkerTester<'_> {
    fn run(&mut self, name: &str, care: Care) -> Result<Answer, Error> {
        let _alone = care
            .is_heavy
            .then(|| self.turns.write().unwrap_or_else(PoisonError::into_inner));
        let _shared =
            (!care.is_heavy).then(|| self.turns.read().unwrap_or_else(PoisonError::into_inner));
        let left = self.deadline.saturating_duration_since(Instant::now());
        let seconds = care.seconds.unwrap_or(DEFAULT_TIMEOUT.as_secs_f64());
        self.server.run(&Request {
            suite: self.suite.to_owned(),
            device: self.device.to_owned(),
            name: name.to_owned(),
            seconds: seconds.min(left.as_secs_f64()),
            needs_new_worker: care.needs_new_worker,
            edits: Vec::new(),
        })
    }

    fn is_out_of_time(&self) -> bool {
        Instant::now() >= self.deadline || interrupt::requested()
    }
}
