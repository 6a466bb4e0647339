//! From the results of many runners to one account of every case on every class of device.
//!
//! Headers say which files belong together. Records are then read a shard at a time, so memory
//! follows the largest shard rather than the whole run.

mod agreement;
mod coverage;
mod lacks;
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
use lacks::Lacks;
use roster::Roster;
use source::Source;
use tries::Try;

use crate::error::Error;
use crate::results::{self, Header, Problem, Recorded, strict};

pub struct Merge {
    roster: Roster,
}

/// What is known once every record has been seen.
pub struct Account {
    /// For the merged file.
    pub header: Header,
    /// Each keeps the result from being green.
    pub problems: Vec<Problem>,
    /// Worth knowing, and no fault.
    pub notes: Vec<String>,
    /// Files that were of no use, and that the others make up for.
    pub warnings: Vec<String>,
    /// By name, each with its first reason.
    pub skipped_everywhere: Vec<(String, String)>,
}

impl Merge {
    /// Reads the headers. `rules` replace those that the files carry, unless they are empty. The
    /// merge is strict if `strict` or any file is.
    pub fn open(paths: &[PathBuf], rules: MergeRules, strict: bool) -> Result<Self, Error> {
        Ok(Self {
            roster: Roster::read(paths, rules, strict)?,
        })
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
            emitted.and(
                reader
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            )
        })
    }

    /// `emit` gets the records of each class in each shard.
    fn account(self, emit: impl Fn(Vec<Record>)) -> Result<Account, Error> {
        let Roster {
            sources,
            mut header,
            problems,
            unbegun: mut warnings,
            required,
        } = self.roster;
        let mut problems: Vec<_> = problems.into_iter().map(Problem::incomplete).collect();
        let (mut notes, mut busy_labels) = (Vec::new(), BTreeSet::new());
        let mut coverage = Coverage::new(&sources);
        let mut lacks = Lacks::default();
        let mut by_shard: BTreeMap<_, Vec<&Source>> = BTreeMap::new();
        for source in &sources {
            by_shard.entry(source.shard()).or_default().push(source);
        }
        for (shard, sources) in by_shard {
            let by_class = read_tries(&sources, &coverage, header.is_strict(), &mut problems)?;
            for (class, tries) in by_class {
                let (counted, others) = tries::choose(tries);
                let mut records = Vec::new();
                if let Some(counted) = counted {
                    let replaced = others.iter().filter(|other| other.counts);
                    notes.extend(replaced.map(|other| {
                        let [new, old] = [&counted, other].map(|one| one.source.path.display());
                        format!("{new} replaces {old} as shard {shard} of {class}")
                    }));
                    problems.extend(counted.shortfalls.iter().map(|shortfall| {
                        let message =
                            format!("shard {shard} of {class} did not finish: {shortfall}");
                        Problem::incomplete(message)
                    }));
                    lacks.add(class, &counted);
                    coverage.add(class, shard, &counted);
                    count_cases(&counted, &mut header.planned);
                    records = counted.records;
                    let ran = records
                        .iter()
                        .filter(|record| record.status != Status::Skip);
                    let labels: BTreeSet<_> = ran.map(|record| &record.device).collect();
                    busy_labels.extend(labels.into_iter().cloned());
                }
                tries::keep_failures(&mut records, others);
                emit(records);
            }
        }
        lacks.judge(&mut problems, &mut notes);
        let mut gaps = coverage.problems(header.selection.cases);
        let idle = required
            .iter()
            .filter(|(_, labels)| labels.is_disjoint(&busy_labels));
        gaps.extend(idle.map(|(required, _)| format!("the required {required} ran no case")));
        // A file without a header may be the very one that is missing.
        if !problems.is_empty() || !gaps.is_empty() {
            gaps.append(&mut warnings);
        }
        problems.extend(gaps.into_iter().map(Problem::incomplete));
        let skipped_everywhere = coverage.skipped_everywhere();
        Ok(Account {
            header,
            problems,
            notes,
            warnings,
            skipped_everywhere,
        })
    }
}

/// What the files of one shard hold for each class, with the merged file's labels. The problems
/// that no other try can mend go to `problems`.
fn read_tries<'a>(
    sources: &[&'a Source],
    coverage: &Coverage<'_>,
    is_strict: bool,
    problems: &mut Vec<Problem>,
) -> Result<BTreeMap<&'a str, Vec<Try<'a>>>, Error> {
    let mut by_class: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for &source in sources {
        let recorded = Recorded::load(&source.path)?;
        let makes_up_for = lacks::made_up_for_by(&recorded);
        let mut mendable = Vec::new();
        for mut problem in recorded.problems {
            problem.message = format!("in {}, {}", source.path.display(), problem.message);
            if problem.can_be_mended() && !source.seats.is_empty() {
                mendable.push(problem);
            } else {
                problems.push(problem);
            }
        }
        let is_judged_anew = is_strict && !source.header.is_strict();
        let mut parts: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for (seat, mut part) in std::iter::zip(&source.seats, recorded.devices) {
            for record in &mut part.records {
                record.device.clone_from(&seat.label);
                if is_judged_anew {
                    strict::fail_warned(record);
                    strict::fail_unsanitized(record);
                }
            }
            parts.entry(&seat.class).or_default().push(part);
        }
        for (class, parts) in parts {
            let counts = source.agrees && coverage.expects(class, source.shard());
            let attempt = Try::new(
                source,
                counts,
                parts,
                mendable.clone(),
                makes_up_for.clone(),
            );
            by_class.entry(class).or_default().push(attempt);
        }
    }
    Ok(by_class)
}

/// So that a merged file which is cut short later is noticed as any other would be.
fn count_cases(counted: &Try<'_>, planned: &mut BTreeMap<String, usize>) {
    let labels: BTreeSet<_> = counted
        .source
        .seats
        .iter()
        .map(|seat| &seat.label)
        .collect();
    for label in labels {
        let on_device = |case: &&[Record]| case.iter().any(|record| record.device == *label);
        let cases = results::by_case(&counted.records).filter(on_device).count();
        *planned.entry(label.clone()).or_default() += cases;
    }
}
