//! A shard that ran more than once on one class of device.

use gputest_metadata::record::{Record, Status};

use super::source::Source;
use crate::results::{self, DeviceRecords, Problem};

/// What one file holds for one class.
pub struct Try<'a> {
    pub source: &'a Source,
    /// Whether it belongs to the run at all.
    pub counts: bool,
    /// Sorted by suite, name and seed, with one record for each on a device.
    pub records: Vec<Record>,
    pub shortfalls: Vec<String>,
    /// The problems of its file that count only if it does.
    pub mendable: Vec<Problem>,
    /// The kinds of problem that its file makes up for in other shards.
    pub makes_up_for: Vec<&'static str>,
}

impl<'a> Try<'a> {
    /// Twin cards in one runner are several parts. Each must finish, and the worse result stands.
    pub fn new(
        source: &'a Source,
        counts: bool,
        parts: Vec<DeviceRecords>,
        mendable: Vec<Problem>,
        makes_up_for: Vec<&'static str>,
    ) -> Self {
        let shortfalls = parts
            .iter()
            .filter_map(|part| part.shortfall.clone())
            .collect();
        let mut parts = parts.into_iter().map(|part| part.records);
        let mut records = parts.next().unwrap_or_default();
        records.extend(parts.flatten());
        records.sort_by(|a, b| (key(a), &a.device).cmp(&(key(b), &b.device)));
        records.dedup_by(|later, earlier| {
            let same = key(later) == key(earlier) && later.device == earlier.device;
            if same && std::ptr::eq(results::worst(earlier, later), later) {
                std::mem::swap(later, earlier);
            }
            same
        });
        Self {
            source,
            counts,
            records,
            shortfalls,
            mendable,
            makes_up_for,
        }
    }
}

/// Takes out the try that counts: the last that finished, or else the last.
pub fn choose(mut tries: Vec<Try<'_>>) -> (Option<Try<'_>>, Vec<Try<'_>>) {
    let has_finished = |one: &Try<'_>| one.shortfalls.is_empty() && one.mendable.is_empty();
    let finished = tries
        .iter()
        .rposition(|one| one.counts && has_finished(one));
    let chosen = finished.or_else(|| tries.iter().rposition(|one| one.counts));
    (chosen.map(|index| tries.remove(index)), tries)
}

/// Carries the failures of the other tries over into `records`. A case that failed in one try and
/// passed in the one that counts is flaky, as it would be after a retry.
pub fn keep_failures(records: &mut Vec<Record>, others: Vec<Try<'_>>) {
    let mut unmatched = Vec::new();
    for Try {
        source,
        records: theirs,
        ..
    } in others.into_iter().rev()
    {
        for mut failure in theirs.into_iter().filter(|record| !record.is_as_expected()) {
            let path = source.path.display();
            match records.binary_search_by(|record| key(record).cmp(&key(&failure))) {
                Ok(index) if !records[index].is_as_expected() => {}
                Ok(index) if records[index].status != Status::Skip => {
                    let Record {
                        status,
                        kind,
                        location,
                        message,
                        output,
                        ..
                    } = failure;
                    let message = format!(
                        "went as expected in one try, but was `{status}` in {path}: {message}"
                    );
                    let record = &mut records[index];
                    (record.status, record.expected, record.timing) = (Status::Flaky, None, None);
                    (record.kind, record.location) = (kind, location);
                    (record.message, record.output) = (message, output);
                }
                _ => {
                    failure
                        .notes
                        .push(format!("from {path}, whose other results do not count"));
                    unmatched.push(failure);
                }
            }
        }
    }
    unmatched.sort_by(|a, b| key(a).cmp(&key(b)));
    unmatched.dedup_by(|later, earlier| key(later) == key(earlier));
    records.extend(unmatched);
}

fn key(record: &Record) -> (&str, &str, u64) {
    (&record.suite, &record.name, record.seed)
}
