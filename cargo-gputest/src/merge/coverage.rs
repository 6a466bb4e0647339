//! Whether each class of device has every shard, and its shards every selected case.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use gputest_metadata::record::Status;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::agreement::most_common;
use super::source::Source;
use super::tries::Try;
use crate::results;
use crate::shard::Shard;

/// More missing shards than this are counted, not listed.
const MOST_LISTED: usize = 32;

/// Cases are held as hashes, since a million names would not be small.
pub struct Coverage<'a> {
    classes: BTreeMap<&'a str, Class<'a>>,
    ran: HashSet<u64>,
    /// The name and reason of each case that has only been skipped so far.
    skipped: HashMap<u64, (String, String)>,
}

#[derive(Default)]
struct Class<'a> {
    sources: Vec<&'a Source>,
    /// Into how many shards most of its files cut the run.
    shard_count: u64,
    shards: BTreeSet<u64>,
    unfinished: bool,
    cases: HashSet<u64>,
}

impl<'a> Coverage<'a> {
    pub fn new(sources: &'a [Source]) -> Self {
        let mut classes: BTreeMap<_, Class<'_>> = BTreeMap::new();
        for source in sources.iter().filter(|source| source.agrees) {
            for class in source
                .seats
                .iter()
                .map(|seat| &*seat.class)
                .collect::<BTreeSet<_>>()
            {
                classes.entry(class).or_default().sources.push(source);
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

    pub fn add(&mut self, class: &str, shard: Shard, counted: &Try<'_>) {
        let Some(class) = self.classes.get_mut(class) else {
            return;
        };
        class.shards.insert(shard.index);
        class.unfinished |= !counted.shortfalls.is_empty();
        for case in results::by_case(&counted.records) {
            let first = &case[0];
            let hash = xxh3_64_with_seed(first.name.as_bytes(), xxh3_64(first.suite.as_bytes()));
            class.cases.insert(hash);
            if case.iter().any(|record| record.status != Status::Skip) {
                self.ran.insert(hash);
                self.skipped.remove(&hash);
            } else if !self.ran.contains(&hash) {
                let described = || (first.name.clone(), first.message.clone());
                self.skipped.entry(hash).or_insert_with(described);
            }
        }
    }

    pub fn problems(&self, selected: usize) -> Vec<String> {
        let mut problems = Vec::new();
        for (name, class) in &self.classes {
            let count = class.shard_count;
            let strays = class
                .sources
                .iter()
                .filter(|source| source.shard().count != count);
            problems.extend(strays.map(|source| {
                let (path, shard) = (source.path.display(), source.shard());
                format!("{path} is shard {shard}, but the other shards of {name} are of {count}")
            }));
            if let Some(missing) = class.missing_shards() {
                problems.push(format!("{name} is missing {missing}"));
            } else if !class.unfinished && class.cases.len() != selected {
                problems.push(format!(
                    "{name} has results for {} cases, but {selected} were selected: a filterset \
                     after `--`, or a term with a device label, narrows a runner's share",
                    class.cases.len()
                ));
            }
        }
        if problems.is_empty() && self.classes.is_empty() {
            problems.push("no file has results from any device".to_owned());
        }
        problems
    }

    pub fn skipped_everywhere(self) -> Vec<(String, String)> {
        let mut skipped: Vec<_> = self.skipped.into_values().collect();
        skipped.sort();
        skipped
    }
}

impl Class<'_> {
    fn missing_shards(&self) -> Option<String> {
        let count = self.shard_count;
        let missing = (1..=count).filter(|index| !self.shards.contains(index));
        let listed: Vec<_> = missing
            .take(MOST_LISTED)
            .map(|index| Shard { index, count }.to_string())
            .collect();
        match count - self.shards.len() as u64 {
            0 => None,
            1 => Some(format!("shard {}", listed[0])),
            all if all == listed.len() as u64 => Some(format!("shards {}", listed.join(", "))),
            all => Some(format!("{all} shards, from {}", listed.join(", "))),
        }
    }
}
