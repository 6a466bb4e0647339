//! `--failed`: the failures of an earlier run, and how to meet them again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use gputest_metadata::device::Device;
use gputest_metadata::filter::Term;
use gputest_metadata::record::Record;

use crate::args::{RunArgs, SourceArgs};
use crate::catalog::{CaseId, Catalog, package_of};
use crate::discover::{Scope, workspace::Workspace};
use crate::error::Error;
use crate::plan::{Plan, Seeds};
use crate::results::{Header, Line, Recorded};
use crate::select::{self, Filter};
use crate::{files, terminal};

pub struct Failures {
    header: Header,
    records: Vec<Record>,
    /// Whether they are this machine's, so that their labels mean what they did.
    local: bool,
}

impl Failures {
    /// Those in `file`, or else those of this workspace's last run. There is at least one.
    pub fn find(file: Option<&Path>, source: &SourceArgs) -> Result<Self, Error> {
        let path = match (file, &source.archive_file) {
            (Some(file), _) => file.to_owned(),
            (None, Some(_)) => return Err(Error::NoLastRun),
            (None, None) => {
                let workspace = Workspace::read(&source.cargo)?;
                let path = last_run(
                    workspace.metadata.target_directory.as_ref(),
                    workspace.root(),
                );
                path.exists().then_some(path).ok_or(Error::NoLastRun)?
            }
        };
        let recorded = Recorded::load(&path)?;
        recorded.gaps().for_each(terminal::warning);
        let failed = recorded.records().filter(|record| !record.is_as_expected());
        let records: Vec<_> = failed.cloned().collect();
        if records.is_empty() {
            let place = file.map_or("the last run".to_owned(), |file| file.display().to_string());
            return Err(Error::NoFailures(place));
        }
        Ok(Self {
            header: recorded.header,
            records,
            local: file.is_none(),
        })
    }

    /// Fills in the packages, cases and devices, where the command line names none.
    pub fn aim(&self, args: &mut RunArgs, filter: &mut Filter) -> Result<(), Error> {
        let cargo = &mut args.source.cargo;
        if cargo.package.is_empty() && !cargo.workspace {
            let packages = self.distinct(|record| package_of(&record.suite));
            cargo.package = packages.map(str::to_owned).collect();
        }
        filter.args.all = true;
        filter.args.adhoc |= self.header.selection.adhoc;
        if filter.include.is_empty() {
            let term = |name| select::term_for(name).parse::<Term>();
            let terms = self
                .distinct(|record| &record.name)
                .map(term)
                .collect::<Result<_, _>>();
            filter.include = terms.map_err(|cause| Error::Term { file: None, cause })?;
            filter.may_have_vanished = true;
        }
        let devices = &mut args.devices;
        let named = devices.backend.len() + devices.device.len() + devices.subgroup_width.len();
        if self.local && named == 0 {
            let labels = self.distinct(|record| &record.device);
            devices.backend = labels.filter_map(|label| label.parse().ok()).collect();
        }
        Ok(())
    }

    /// A plain run would pass what only a warning, the sanitizer or a baseline can fail.
    pub fn keep_mode(&self, args: &mut RunArgs, perf: bool) {
        args.strict |= self.header.is_strict();
        if perf {
            return;
        }
        args.sanitize |= self.header.is_sanitized();
        if self.records.iter().any(|record| record.timing.is_some()) {
            terminal::warning(
                "some cases failed under `perf`: only `perf --failed --baseline FILE` times them again",
            );
        }
    }

    /// A line for each failed case that the packages in `scope` have ceased to declare.
    pub fn vanished(&self, catalog: &Catalog, scope: &Scope) -> BTreeSet<String> {
        let gone = self.records.iter().filter(|Record { suite, name, .. }| {
            scope.holds(suite) && catalog.find(suite, name).is_none()
        });
        gone.map(|Record { suite, name, .. }| {
            format!("`{name}` failed, and cannot run again: {suite} no longer declares it")
        })
        .collect()
    }

    /// Says so if the cases failed under flags that this run does not have.
    pub fn compare_flags(&self, flags: &[String]) {
        if self.header.flags.iter().any(|flag| !flags.contains(flag)) {
            terminal::warning(format_args!(
                "these cases failed with {}",
                self.header.flags.join(" ")
            ));
        }
    }

    /// Leaves each failure on the devices most like the one that it failed on.
    pub fn narrow(&self, plan: &mut Plan, catalog: &Catalog) -> Seeds {
        let here: Vec<_> = plan
            .partitions
            .iter()
            .map(|part| part.device.clone())
            .collect();
        let mut places = BTreeSet::new();
        let mut seeds: BTreeMap<CaseId, BTreeSet<u64>> = BTreeMap::new();
        for there in &self.header.devices {
            let likeness = |device: &Device| {
                let same_class = device.class() == there.class();
                (
                    same_class,
                    same_class && device.label == there.label,
                    device.backend == there.backend,
                )
            };
            let best = here.iter().map(likeness).max().unwrap_or_default();
            let nearest = || here.iter().filter(|device| likeness(device) == best);
            let mut records = self
                .records
                .iter()
                .filter(|r| r.device == there.label)
                .peekable();
            if records.peek().is_some() && !best.0 {
                let class = there.class();
                terminal::note(format_args!(
                    "some cases failed on {class}, which this run lacks"
                ));
            }
            for record in records {
                let Some(id) = catalog.find(&record.suite, &record.name) else {
                    continue;
                };
                seeds.entry(id).or_default().insert(record.seed);
                places.extend(nearest().map(|device| (&*device.label, id)));
            }
        }
        plan.retain_cases(|device, id| places.contains(&(&*device.label, id)));
        Seeds::OfCases(seeds)
    }

    /// Whether a run of this plan tries them all again.
    pub fn are_all_in(&self, plan: &Plan, catalog: &Catalog) -> bool {
        let cases = plan.cases();
        let ids = self
            .records
            .iter()
            .map(|record| catalog.find(&record.suite, &record.name));
        ids.into_iter()
            .all(|id| id.is_some_and(|id| cases.binary_search(&id).is_ok()))
    }

    fn distinct(&self, part: fn(&Record) -> &str) -> impl Iterator<Item = &str> {
        self.records
            .iter()
            .map(part)
            .collect::<BTreeSet<_>>()
            .into_iter()
    }
}

/// Keeps a run's failures for the next `--failed`.
pub fn remember(
    target_dir: &Path,
    root: &Path,
    header: Header,
    failures: Vec<Record>,
) -> Result<(), Error> {
    let run = Line::Run(Header {
        planned: BTreeMap::new(),
        ..header
    });
    let lines = [run]
        .into_iter()
        .chain(failures.into_iter().map(Line::Case));
    let text: String = lines
        .map(|line| format!("{}\n", serde_json::json!(line)))
        .collect();
    files::write_atomically(&last_run(target_dir, root), &text)
}

/// Several workspaces may share a target directory.
fn last_run(target_dir: &Path, root: &Path) -> PathBuf {
    let workspace = xxhash_rust::xxh3::xxh3_64(root.as_os_str().as_encoded_bytes());
    target_dir.join(format!("gputest/failed-{workspace:016x}.jsonl"))
}
