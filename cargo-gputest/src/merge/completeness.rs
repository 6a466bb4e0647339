//! Whether each class of device has every shard, and its shards every selected case.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use gputest_metadata::record::{Record, Status};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::agreement::most_common;
use super::source::Source;
use super::tries::Try;
use crate::results::{self, Problem, Selected};
use crate::shard::Shard;
use crate::terminal::counted;

/// More missing shards than this are counted, not listed.
const MOST_LISTED: usize = 32;

/// The shards and cases that have been seen so far. Cases are held as hashes, since a million names
/// would not be small.
pub struct Completeness<'a> {
    classes: BTreeMap<&'a str, ClassShards<'a>>,
    /// The cases that some class has run.
    ran: HashSet<u64>,
    /// The cases that have only been skipped so far.
    skipped: HashMap<u64, SkippedCase>,
}

/// A case that no device ran.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SkippedCase {
    pub name: String,
    /// The reason that the first device gave.
    pub reason: String,
}

/// What has been seen of one class.
#[derive(Default)]
struct ClassShards<'a> {
    is_host: bool,
    sources: Vec<&'a Source>,
    /// Into how many shards most of its files cut the run.
    shard_count: u64,
    /// The indices of the shards that it has.
    shards: BTreeSet<u64>,
    has_unfinished_shard: bool,
    cases: HashSet<u64>,
}

impl<'a> Completeness<'a> {
    pub fn new(sources: &'a [Source]) -> Self {
        let mut classes: BTreeMap<&str, ClassShards<'_>> = BTreeMap::new();
        for source in sources.iter().filter(|source| source.agrees) {
            // Twin cards are one class, in which their file has one vote.
            let mut seen = BTreeSet::new();
            for name in &source.merged_names {
                if seen.insert(&name.class) {
                    let class = classes.entry(&name.class).or_default();
                    class.is_host = name.is_host;
                    class.sources.push(source);
                }
            }
        }
        for class in classes.values_mut() {
            let counts = class.sources.iter().map(|source| source.shard().count);
            class.shard_count = most_common(counts).unwrap_or(1);
        }
        Self {
            classes,
            ran: HashSet::new(),
            skipped: HashMap::new(),
        }
    }

    /// Whether this is one of the shards that the class needs.
    pub fn expects(&self, class: &str, shard: Shard) -> bool {
        self.classes
            .get(class)
            .is_some_and(|class| class.shard_count == shard.count)
    }

    /// Takes note of the try that counts for one shard of `class`.
    pub fn add(&mut self, class: &str, attempt: &Try<'_>) {
        let Some(class) = self.classes.get_mut(class) else {
            return;
        };
        class.shards.insert(attempt.source.shard().index);
        if !attempt.shortfalls.is_empty() {
            class.has_unfinished_shard = true;
        }
        for case in results::by_case(&attempt.records) {
            let first = &case[0];
            let hash = case_hash(first);
            class.cases.insert(hash);
            // The classes come in any order, so a skip may be seen before or after a run.
            if case.iter().any(|record| record.status != Status::Skip) {
                self.ran.insert(hash);
                self.skipped.remove(&hash);
            } else if !self.ran.contains(&hash) {
                self.skipped.entry(hash).or_insert_with(|| SkippedCase {
                    name: first.name.clone(),
                    reason: first.message.clone(),
                });
            }
        }
    }

    /// Says what each class lacks, if the `selected` cases were to run.
    pub fn problems(&self, selected: &Selected) -> Vec<Problem> {
        if self.classes.is_empty() {
            return vec![Problem::incomplete("no file has results from any device")];
        }
        let mut problems = Vec::new();
        for (name, class) in &self.classes {
            if class.is_host {
                // Runners of several classes, each cut in its own way, may all have run the host's
                // cases. One whole set of shards is enough.
                problems.extend(class.check_results(name, selected.host_cases));
            } else {
                problems.extend(class.check_shard_counts(name));
                problems.extend(class.check_results(name, selected.gpu_cases()));
            }
        }
        problems.extend(self.check_both_kinds(selected));
        problems
    }

    /// Neither a host nor an adapter accounts for the other's cases.
    fn check_both_kinds(&self, selected: &Selected) -> Option<Problem> {
        if selected.host_cases > 0 && !self.classes.values().any(|class| class.is_host) {
            let cases = counted(selected.host_cases, "host case");
            let message = format!("no results are from the host, and the selection has {cases}");
            let help = "run the same selection with `-b host`, and give `merge` its results too";
            return Some(Problem::incomplete(message).with_help(help));
        }
        if selected.gpu_cases() > 0 && self.classes.values().all(|class| class.is_host) {
            let cases = counted(selected.gpu_cases(), "GPU case");
            let message = format!("all results are from the host, and the selection has {cases}");
            let help = "run the same selection on a GPU, and give `merge` its results too";
            return Some(Problem::incomplete(message).with_help(help));
        }
        None
    }

    /// The cases that no class ran, sorted by name.
    pub fn skipped_everywhere(self) -> Vec<SkippedCase> {
        let mut skipped: Vec<_> = self.skipped.into_values().collect();
        skipped.sort();
        skipped
    }
}

fn case_hash(record: &Record) -> u64 {
    xxh3_64_with_seed(record.name.as_bytes(), xxh3_64(record.suite.as_bytes()))
}

impl ClassShards<'_> {
    /// Names the files that cut the run in another way than most do.
    fn check_shard_counts(&self, name: &str) -> Vec<Problem> {
        let mut problems = Vec::new();
        for source in &self.sources {
            let shard = source.shard();
            if shard.count == self.shard_count {
                continue;
            }
            let message = format!(
                "{} is shard {shard}, but the other files of {name} split the run into {}",
                source.path.display(),
                counted(self.shard_count as usize, "shard")
            );
            let help = "give the runners of one class the same number of shards in --partition";
            problems.push(Problem::incomplete(message).with_help(help));
        }
        problems
    }

    fn check_results(&self, name: &str, selected: usize) -> Option<Problem> {
        if let Some(missing) = self.missing_shards() {
            let help = "run what is missing, and give `merge` its results too";
            return Some(
                Problem::incomplete(format!("{name} is missing {missing}")).with_help(help),
            );
        }
        // An unfinished shard is a problem already, and explains the cases that are missing.
        if self.has_unfinished_shard || self.cases.len() == selected {
            return None;
        }
        let message = format!(
            "{name} has results for {}, but {selected} were selected",
            counted(self.cases.len(), "case")
        );
        let help = "a filterset after `--`, or a term with a device label, makes a runner leave \
                    out cases of its shard, so select with neither";
        Some(Problem::incomplete(message).with_help(help))
    }

    /// Names the shards that it lacks, as in "shards 1/4, 3/4".
    fn missing_shards(&self) -> Option<String> {
        let count = self.shard_count;
        let missing = count - self.shards.len() as u64;
        if missing == 0 {
            return None;
        }
        let listed: Vec<_> = (1..=count)
            .filter(|index| !self.shards.contains(index))
            .take(MOST_LISTED)
            .map(|index| Shard { index, count }.to_string())
            .collect();
        let list = listed.join(", ");
        if missing == 1 {
            Some(format!("shard {list}"))
        } else if missing == listed.len() as u64 {
            Some(format!("shards {list}"))
        } else {
            Some(format!("{missing} shards, starting with {list}"))
        }
    }
}
