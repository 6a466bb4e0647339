//! Telling an element that was never written from one whose result happens to look like poison.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::record::{Purpose, Record};
use crate::check::poison::Poison;
use crate::support::lock;

/// One look at one buffer, named in a way that is the same in every run of the body.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Look {
    buffer: usize,
    inspection: usize,
    part: String,
}

/// The indices of the scalars that held the bits of poison, and yet might be right.
pub(crate) type PoisonMatches = BTreeMap<Look, Vec<usize>>;

/// What a run fills its outputs with, and where its checks have found that again.
pub(crate) struct Poisoning {
    pub poison: Poison,
    /// In a run with the second poison, the matches of the run with the first.
    earlier_matches: Option<PoisonMatches>,
    matches: Mutex<PoisonMatches>,
}

impl Poisoning {
    /// For a run that has no earlier one to confirm.
    pub fn new(poison: Poison) -> Self {
        Self {
            poison,
            earlier_matches: None,
            matches: Mutex::default(),
        }
    }

    /// For the run that finds out whether the scalars of `earlier_matches` hold the other poison too.
    pub fn confirming(earlier_matches: PoisonMatches) -> Self {
        Self {
            earlier_matches: Some(earlier_matches),
            ..Self::new(Poison::Second)
        }
    }

    pub fn is_confirming(&self) -> bool {
        self.earlier_matches.is_some()
    }

    /// The bits that each scalar of this buffer started with, if those were poison.
    pub(super) fn bits_in(&self, record: &Record) -> Option<u64> {
        if !record.starts_as_poison() || self.poison == Poison::Zeros {
            return None;
        }
        // Most host values never were poison, and a short integer often has its bits by chance.
        let scalar = record.layout.scalar;
        if record.purpose == Purpose::Host && !scalar.is_float() && scalar.size() < 4 {
            return None;
        }
        // A member of a struct may be wider or narrower than the words that the buffer was filled with.
        let filling = self
            .poison
            .fill(record.whole_layout().scalar, size_of::<u64>());
        Some(record.values(&filling).bits(0))
    }

    /// Of the scalars that hold poison now, gives those that did in the run before as well: they
    /// were never written. A first run can tell that of none, and keeps them all for the second.
    pub(super) fn never_written(
        &self,
        record: &Record,
        inspection: usize,
        mut matches: Vec<usize>,
    ) -> Vec<usize> {
        if matches.is_empty() {
            return matches;
        }
        let look = Look {
            buffer: record.id,
            inspection,
            part: record.path().to_owned(),
        };
        let Some(earlier_matches) = &self.earlier_matches else {
            lock(&self.matches).insert(look, matches);
            return Vec::new();
        };
        let Some(earlier) = earlier_matches.get(&look) else {
            return Vec::new();
        };
        matches.retain(|index| earlier.binary_search(index).is_ok());
        matches
    }

    /// Takes the matches that only another run can decide.
    pub fn take_matches(&self) -> PoisonMatches {
        std::mem::take(&mut *lock(&self.matches))
    }
}
