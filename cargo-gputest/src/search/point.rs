//! A case of one test function, in a form whose numbers can be changed.

use gputest_metadata::catalog::Signature;
use gputest_metadata::name::{self, Name};
use gputest_metadata::variation::Variation;

/// What stands between the words of a value.
const PUNCTUATION: [char; 3] = ['[', ']', ','];

/// One test function, with all the cases that it declares.
pub struct Function {
    /// It has none of the keys of a variation.
    pub signature: Signature,
    pub declared: Vec<Point>,
}

/// The values of a case, and its variation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Point {
    /// One for each key of its function, in order.
    pub values: Vec<String>,
    pub variation: Variation,
}

/// The place of one word in a case: the index of a key, and that of the word in its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub key: usize,
    pub word: usize,
}

impl Function {
    pub fn new<'a>(signature: &Signature, declared: impl Iterator<Item = &'a str>) -> Self {
        let mut signature = signature.clone();
        let of_variation = Variation::keys();
        signature.keys.retain(|key| !of_variation.contains(key));
        let mut function = Self {
            signature,
            declared: Vec::new(),
        };
        function.declared = declared.map(|name| function.point(name)).collect();
        function
    }

    /// The case that has this name, which its suite has built.
    pub fn point(&self, name: &str) -> Point {
        let mut variation = Variation::NONE;
        for (key, text) in Name::split(name).pairs() {
            if !self.signature.has_key(key) {
                variation.set(key, text).ok();
            }
        }
        let values = self.signature.values_of(name);
        Point {
            values: values.map(|(_, value)| value.to_owned()).collect(),
            variation,
        }
    }

    pub fn name(&self, point: &Point) -> String {
        let plain = self
            .signature
            .name_of(point.values.iter().map(String::as_str));
        let variation = point.variation.pairs();
        let changed = variation
            .iter()
            .zip(Variation::NONE.pairs())
            .filter(|(own, usual)| *own != usual);
        let changed = changed.map(|((key, value), _)| (*key, value.as_str()));
        name::join(
            &self.signature.family,
            Name::split(&plain).pairs().chain(changed),
        )
    }

    /// A few of the declared cases that look the cheapest, and `point`.
    pub fn smallest_cases_and(&self, point: &Point) -> Vec<Point> {
        const FEW: usize = 8;
        let mut cases: Vec<_> = self.declared.iter().collect();
        cases.sort_by_cached_key(|case| case.magnitude() as u64);
        cases.truncate(FEW);
        // A survey gives up after a few, and the test may decline all of those but this one.
        cases.insert(cases.len().min(2), point);
        cases.into_iter().cloned().collect()
    }

    /// What people call a slot of `point`, such as `n` or `ne[2]`.
    pub fn slot_name(&self, point: &Point, slot: Slot) -> String {
        let key = &self.signature.keys[slot.key].name;
        if point.values[slot.key].starts_with('[') {
            format!("{key}[{}]", slot.word)
        } else {
            key.clone()
        }
    }
}

impl Point {
    /// The slots that hold whole numbers.
    pub fn slots(&self) -> Vec<Slot> {
        let mut slots = Vec::new();
        for (key, value) in self.values.iter().enumerate() {
            slots.extend((0..words(value).count()).map(|word| Slot { key, word }));
        }
        slots.retain(|&slot| self.get(slot).is_some());
        slots
    }

    /// The whole number in a slot, if it has one.
    pub fn get(&self, slot: Slot) -> Option<u64> {
        words(&self.values[slot.key]).nth(slot.word)?.parse().ok()
    }

    /// Puts `text` in a slot, if it has that slot.
    pub fn set(&mut self, slot: Slot, text: impl ToString) {
        let mut value = String::new();
        let mut word = 0;
        for piece in self.values[slot.key].split_inclusive(PUNCTUATION) {
            let old = piece.trim_end_matches(PUNCTUATION);
            if !old.is_empty() && word == slot.word {
                value += &text.to_string();
                value += &piece[old.len()..];
            } else {
                value += piece;
            }
            word += usize::from(!old.is_empty());
        }
        self.values[slot.key] = value;
    }

    /// The product of its whole numbers, as a guess at its cost before it has run.
    pub fn magnitude(&self) -> f64 {
        let numbers = self.slots().into_iter().filter_map(|slot| self.get(slot));
        numbers.map(|number| number.max(1) as f64).product()
    }
}

fn words(value: &str) -> impl Iterator<Item = &str> {
    value.split(PUNCTUATION).filter(|word| !word.is_empty())
}
