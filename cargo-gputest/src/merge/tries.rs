//! A shard that ran more than once on one class of device.

use gputest_metadata::record::{Record, Status};

use super::source::Source;
use crate::results::{self, DeviceRecords, Problem, ProblemKind, sort_key};

/// What one file holds for one class.
pub struct Try<'a> {
    pub source: &'a Source,
    /// Whether it is a part of the run at all. If not, only its failures are kept.
    pub belongs: bool,
    /// Its records, sorted by suite, name and seed, with one for each of those on a device.
    pub records: Vec<Record>,
    /// A line for each of its devices that lacks some results.
    pub shortfalls: Vec<String>,
    /// The problems of its file that count only if this is the try that counts.
    pub mendable: Vec<Problem>,
    /// The kinds of problem that its file makes up for in other shards.
    pub makes_up_for: Vec<ProblemKind>,
}

impl<'a> Try<'a> {
    /// Twin cards in one runner are several `parts`. Each must finish, and the worse result stands.
    pub fn new(
        source: &'a Source,
        belongs: bool,
        parts: Vec<DeviceRecords>,
        mendable: Vec<Problem>,
        makes_up_for: Vec<ProblemKind>,
    ) -> Self {
        let mut shortfalls = Vec::new();
        let mut records = Vec::new();
        for mut part in parts {
            shortfalls.extend(part.shortfall);
            // There is nearly always one part, which is then not copied.
            if records.is_empty() {
                records = part.records;
            } else {
                records.append(&mut part.records);
            }
        }
        keep_worst_of_twins(&mut records);
        Self {
            source,
            belongs,
            records,
            shortfalls,
            mendable,
            makes_up_for,
        }
    }

    fn has_finished(&self) -> bool {
        self.shortfalls.is_empty() && self.mendable.is_empty()
    }
}

/// Sorts `records`, and leaves only the worst of those that have the same case, seed and label.
fn keep_worst_of_twins(records: &mut Vec<Record>) {
    records.sort_by(|a, b| (sort_key(a), &a.device).cmp(&(sort_key(b), &b.device)));
    records.dedup_by(|later, earlier| {
        let is_twin = sort_key(later) == sort_key(earlier) && later.device == earlier.device;
        // `dedup_by` keeps the earlier of the two.
        if is_twin && results::is_worse(later, earlier) {
            std::mem::swap(later, earlier);
        }
        is_twin
    });
}

/// Takes the try that counts out of `tries`: the last that finished, or else the last.
pub fn take_counted<'a>(tries: &mut Vec<Try<'a>>) -> Option<Try<'a>> {
    let index = tries
        .iter()
        .rposition(|attempt| attempt.belongs && attempt.has_finished())
        .or_else(|| tries.iter().rposition(|attempt| attempt.belongs))?;
    Some(tries.remove(index))
}

/// Carries the failures of the other tries over into the sorted `records` of the one that counts.
pub fn keep_failures(records: &mut Vec<Record>, others: Vec<Try<'_>>) {
    let mut unmatched = Vec::new();
    // The latest try goes first, so that its report is the one that is kept.
    for other in others.into_iter().rev() {
        for mut failure in other.records {
            if failure.is_as_expected() {
                continue;
            }
            let position =
                records.binary_search_by(|record| sort_key(record).cmp(&sort_key(&failure)));
            match position {
                // It has a failure already.
                Ok(index) if !records[index].is_as_expected() => {}
                Ok(index) if records[index].status != Status::Skip => {
                    mark_flaky(&mut records[index], failure, other.source);
                }
                // The try that counts did not run the case, so nothing contradicts the failure.
                _ => {
                    failure.notes.push(format!(
                        "this failure is from {}, whose other results do not count",
                        other.source.path.display()
                    ));
                    unmatched.push(failure);
                }
            }
        }
    }
    // The sort is stable, so the latest try's failure of each case is the one that stays.
    unmatched.sort_by(|a, b| sort_key(a).cmp(&sort_key(b)));
    unmatched.dedup_by(|later, earlier| sort_key(later) == sort_key(earlier));
    records.extend(unmatched);
}

/// A case that failed in `source` and went as expected in the try that counts is flaky, as it would
/// be after a retry. It gets the report of the failure.
fn mark_flaky(record: &mut Record, failure: Record, source: &Source) {
    let introduction = format!(
        "one try went as expected, but the case was `{}` in {}: ",
        failure.status,
        source.path.display()
    );
    record.status = Status::Flaky;
    record.expected = None;
    record.timing = None;
    record.kind = failure.kind;
    record.location = failure.location;
    record.output = failure.output;
    // The message is not made anew from the diagnostic, since an older release stored none.
    record.message = format!("{introduction}{}", failure.message);
    record.diagnostic = failure.diagnostic;
    if let Some(diagnostic) = &mut record.diagnostic {
        diagnostic.headline.insert_str(0, &introduction);
    }
}
