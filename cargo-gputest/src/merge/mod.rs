//! From the results of many runners to one account of every case on every class of device.
//!
//! Headers say which files belong together. Records are then read a shard at a time, so memory
//! follows the largest shard rather than the whole run.

mod agreement;
mod coverage;
mod roster;
mod source;
#[cfg(test)]
mod tests;
mod tries;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use gputest_metadata::config::MergeRules;
use gputest_metadata::record::{Record, Status};

use coverage::Coverage;
use roster::Roster;
use source::Source;
use tries::Try;

use crate::error::{Error, Exit};
use crate::results::{self, Header, Recorded};

pub struct Merge {
    roster: Roster,
}

/// What is known once every record has been seen.
pub struct Account {
    /// For the merged file.
    pub header: Header,
    /// Each keeps the result from being green.
    pub problems: Vec<String>,
    /// Worth knowing, and no fault.
    pub notes: Vec<String>,
    /// Files that were of no use, and that the others make up for.
    pub warnings: Vec<String>,
    /// By name, each with its first reason.
    pub skipped_everywhere: Vec<(String, String)>,
    pub exit: Exit,
}

impl Merge {
    /// Reads the headers. `rules` replace those that the files carry, unless they are empty.
    pub fn open(paths: &[PathBuf], rules: MergeRules) -> Result<Self, Error> {
        Ok(Self { roster: Roster::read(paths, rules)? })
    }

    /// The merged file's, but for its counts of cases.
    pub fn header(&self) -> &Header {
        &self.roster.header
    }

    /// Hands over each record of the merged result. Reading takes about as long as writing, so
    /// the two overlap.
    pub fn run(self, emit: impl FnMut(Record) -> Result<(), Error>) -> Result<Account, Error> {
        std::thread::scope(|scope| {
            let (sender, batches) = std::sync::mpsc::sync_channel(1);
            // A batch is refused only once `emit` has failed, and that error is the one returned.
            let reader = scope.spawn(move || self.account(|batch| drop(sender.send(batch))));
            let emitted = batches.into_iter().flatten().try_for_each(emit);
            emitted.and(reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    }

    /// `emit` gets the records of each class in each shard.
    fn account(self, emit: impl Fn(Vec<Record>)) -> Result<Account, Error> {
        let Roster { sources, mut header, mut problems, unbegun: mut warnings, required } =
            self.roster;
        let (mut notes, mut busy_labels) = (Vec::new(), BTreeSet::new());
        let mut coverage = Coverage::new(&sources);
        let mut by_shard: BTreeMap<_, Vec<&Source>> = BTreeMap::new();
        for source in &sources {
            by_shard.entry(source.shard()).or_default().push(source);
        }
        let mut failed = false;
        for (shard, sources) in by_shard {
            for (class, tries) in read_tries(&sources, &coverage, &mut problems)? {
                let (counted, others) = tries::choose(tries);
                let mut records = Vec::new();
                if let Some(counted) = counted {
                    let replaced = others.iter().filter(|other| other.counts);
                    notes.extend(replaced.map(|other| {
                        let [new, old] = [&counted, other].map(|one| one.source.path.display());
                        format!("{new} replaces {old} as shard {shard} of {class}")
                    }));
                    problems.extend(counted.shortfalls.iter().map(|shortfall| {
                        format!("shard {shard} of {class} did not finish: {shortfall}")
                    }));
                    coverage.add(class, shard, &counted);
                    count_cases(&counted, &mut header.planned);
                    records = counted.records;
                    let ran = records.iter().filter(|record| record.status != Status::Skip);
                    let labels: BTreeSet<_> = ran.map(|record| &record.device).collect();
                    busy_labels.extend(labels.into_iter().cloned());
                }
                tries::keep_failures(&mut records, others);
                failed |= !records.iter().all(Record::is_as_expected);
                emit(records);
            }
        }
        problems.extend(coverage.problems(header.selection.cases));
        let idle = required.iter().filter(|(_, labels)| labels.is_disjoint(&busy_labels));
        problems.extend(idle.map(|(required, _)| format!("the required {required} ran no case")));
        // A file without a header may be the very one that is missing.
        if !problems.is_empty() {
            problems.append(&mut warnings);
        }
        let exit = match () {
            () if failed => Exit::CaseFailed,
            () if !problems.is_empty() => Exit::Incomplete,
            () if !coverage.ran_any() => Exit::NothingRan,
            () => Exit::Success,
        };
        let skipped_everywhere = coverage.skipped_everywhere();
        Ok(Account { header, problems, notes, warnings, skipped_everywhere, exit })
    }
}

/// What the files of one shard hold for each class, with the merged file's labels.
fn read_tries<'a>(
    sources: &[&'a Source],
    coverage: &Coverage<'_>,
    problems: &mut Vec<String>,
) -> Result<BTreeMap<&'a str, Vec<Try<'a>>>, Error> {
    let mut by_class: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for &source in sources {
        let recorded = Recorded::load(&source.path)?;
        let path = source.path.display();
        problems.extend(recorded.problems.iter().map(|problem| format!("in {path}, {problem}")));
        let mut parts: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for (seat, mut part) in std::iter::zip(&source.seats, recorded.devices) {
            part.records.iter_mut().for_each(|record| record.device.clone_from(&seat.label));
            parts.entry(&seat.class).or_default().push(part);
        }
        for (class, parts) in parts {
            let counts = source.agrees && coverage.expects(class, source.shard());
            by_class.entry(class).or_default().push(Try::new(source, counts, parts));
        }
    }
    Ok(by_class)
}

/// So that a merged file which is cut short later is noticed as any other would be.
fn count_cases(counted: &Try<'_>, planned: &mut BTreeMap<String, usize>) {
    let labels: BTreeSet<_> = counted.source.seats.iter().map(|seat| &seat.label).collect();
    for label in labels {
        let on_device = |case: &&[Record]| case.iter().any(|record| record.device == *label);
        let cases = results::by_case(&counted.records).filter(on_device).count();
        *planned.entry(label.clone()).or_default() += cases;
    }
}
