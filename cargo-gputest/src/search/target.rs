//! What is known of one test function under `fuzz`, and which name to try next.

use std::collections::{BTreeMap, HashSet};

use fastrand::Rng;
use gputest_metadata::trial::Answer;
use gputest_metadata::variation::{self, Data, Order, Variation};
use strum::IntoEnumIterator;

use super::candidates::{self, Hints};
use super::outcome::{Outcome, Refusal};
use super::point::{Function, Point};
use super::sizes::{self, Size};

/// A small trial may have this many bytes, even if the declared cases have far fewer.
const LEAST_ROOM: f64 = 65_536.0;

/// A large trial has up to this many times the bytes of the largest that was quick.
const GROWTH: f64 = 4.0;

/// From this many bytes on, a trial is the last step up.
const MOST_BYTES: u64 = 1 << 28;

/// Later trials may be this much larger than that one, which often lies right at a power of two.
const LAST_STEP: f64 = 1.25;

/// After so many names in a row that have been tried before, there are taken to be no others.
const MOST_REPEATS: usize = 200;

/// A selected case, from which others are derived.
#[derive(Clone)]
pub struct Base {
    pub point: Point,
    /// The keys that the user's terms give, and that therefore stay as they are.
    pub fixed_keys: Vec<String>,
    /// Whether it needs the device to itself.
    pub is_heavy: bool,
}

/// A base that has passed.
pub struct Passed {
    /// Its index among the bases.
    pub base: usize,
    pub answer: Answer,
}

/// A name to try.
pub struct Trial {
    pub point: Point,
    /// The index of its base.
    pub base: usize,
    /// A guess at the bytes that it takes.
    pub bytes: f64,
    is_large: bool,
}

/// What the trials of one function have shown so far.
#[derive(Default)]
pub struct Knowledge {
    pub passed: Vec<Passed>,
    pub sizes: Vec<Size>,
    /// The values, but for their sizes, of the cases that have given a finding.
    settled: HashSet<Vec<String>>,
    tried: HashSet<Point>,
    /// The time that small trials have taken, and that of large ones. Each kind gets half.
    seconds: [f64; 2],
    /// The guess for the largest trial that was quick.
    proven_bytes: f64,
    /// The guess for the smallest large trial that was not.
    excessive_bytes: Option<f64>,
    /// For the index of each size, its largest value in a trial that passed.
    pub reach: BTreeMap<usize, u64>,
}

impl Knowledge {
    /// Notes that the cases like `point` need no more trials. Gives `false` if that was known.
    pub fn settle(&mut self, point: &Point) -> bool {
        self.settled.insert(sizes::variant(point, &self.sizes))
    }

    /// Makes up a name that has not been tried, if one is left.
    pub fn propose(
        &mut self,
        function: &Function,
        bases: &[Base],
        with_special_values: bool,
        rng: &mut Rng,
    ) -> Option<Trial> {
        for attempt in 0..MOST_REPEATS {
            // There may be no large name left.
            let is_large = self.seconds[1] < self.seconds[0] && attempt < MOST_REPEATS / 4;
            let passed = self.choose_base(is_large, rng)?;
            let base = &bases[passed.base];
            if self
                .settled
                .contains(&sizes::variant(&base.point, &self.sizes))
            {
                continue;
            }
            let mut trial = Trial {
                point: base.point.clone(),
                base: passed.base,
                bytes: passed.answer.observed.bytes.max(1) as f64,
                is_large,
            };
            if is_large || rng.f64() < 0.8 {
                self.resize(&mut trial, function, base, &passed.answer, rng);
            }
            trial.point.variation = vary(base, &passed.answer, with_special_values, rng);
            if trial.point != base.point && self.tried.insert(trial.point.clone()) {
                return Some(trial);
            }
        }
        None
    }

    /// Takes in how a trial went. One is quick if it takes up to `quick_seconds`.
    pub fn learn(
        &mut self,
        trial: &Trial,
        answer: &Answer,
        outcome: Outcome,
        seconds: f64,
        quick_seconds: f64,
    ) {
        self.seconds[usize::from(trial.is_large)] += seconds;
        let has_run = matches!(outcome, Outcome::Passed | Outcome::InDoubt);
        if has_run {
            for (index, size) in self.sizes.iter().enumerate() {
                let reach = self.reach.entry(index).or_default();
                *reach = size.get(&trial.point).unwrap_or(0).max(*reach);
            }
        }
        let is_excessive = answer.record.seconds > quick_seconds
            || answer.observed.bytes >= MOST_BYTES
            || matches!(outcome, Outcome::Refused(Refusal::TooSlow | Refusal::Died));
        // Another order runs a case twice and in parts, so its time says little of the size.
        let is_telling = trial.point.variation.order == Order::Any;
        if is_excessive && is_telling && trial.bytes > self.proven_bytes {
            let least = self.excessive_bytes.get_or_insert(trial.bytes);
            *least = least.min(trial.bytes);
        } else if has_run && !is_excessive {
            self.proven_bytes = self.proven_bytes.max(trial.bytes);
            // That time was not the size's doing, but perhaps the compiler's.
            self.excessive_bytes
                .take_if(|least| *least <= 1.5 * trial.bytes);
        }
    }

    /// For a large trial it prefers a small base, which leaves one size the most room.
    fn choose_base(&self, is_large: bool, rng: &mut Rng) -> Option<&Passed> {
        let one = rng.choice(&self.passed)?;
        let other = rng.choice(&self.passed)?;
        let is_smaller = other.answer.observed.bytes < one.answer.observed.bytes;
        Some(if is_large && is_smaller { other } else { one })
    }

    /// Changes some of the sizes of `trial`, as far as its bytes have room.
    fn resize(
        &self,
        trial: &mut Trial,
        function: &Function,
        base: &Base,
        answer: &Answer,
        rng: &mut Rng,
    ) {
        let mut room = LEAST_ROOM.max(GROWTH * trial.bytes);
        if trial.is_large {
            room = room.max(GROWTH * self.proven_bytes);
        }
        let most_room = LAST_STEP * self.excessive_bytes.unwrap_or(f64::MAX);
        room = room.min(most_room.max(trial.bytes));

        let is_fixed = |size: &&Size| {
            let mut keys = size
                .slots_in(&base.point)
                .into_iter()
                .map(|slot| &function.signature.keys[slot.key].name);
            // A size of 0 stands for something that the case does without.
            keys.any(|key| base.fixed_keys.contains(key)) || size.get(&base.point).unwrap_or(0) == 0
        };
        let mut free: Vec<_> = self.sizes.iter().filter(|size| !is_fixed(size)).collect();
        rng.shuffle(&mut free);
        free.truncate([1, 1, 1, 2, 2, usize::MAX][rng.usize(..6)]);
        for (index, size) in free.iter().enumerate() {
            let old = size.get(&trial.point).unwrap_or(1) as f64;
            let most =
                (old * (room / trial.bytes).powf(1.0 / f64::from(size.power))).max(1.0) as u64;
            // The last size takes the room that the others have left.
            let fills_room = trial.is_large && index + 1 == free.len();
            let least = if fills_room { most / 8 } else { 1 };
            let all_sizes = self.sizes.iter().filter_map(|it| it.get(&trial.point));
            let hints = Hints {
                constants: &answer.observed.constants,
                other_sizes: all_sizes.map(|value| value.max(1) as f64).product::<f64>() / old,
            };
            let domain = size.domain(&base.point, function, &self.sizes);
            let new = candidates::choose(&domain, least..=most, &hints, rng);
            size.set(&mut trial.point, new);
            trial.bytes *= (new.max(1) as f64 / old).powi(size.power);
        }
    }
}

/// Chooses the data and the order of workgroups for a trial of `base`.
fn vary(base: &Base, answer: &Answer, with_special_values: bool, rng: &mut Rng) -> Variation {
    let is_free = |key: &str| !base.fixed_keys.iter().any(|fixed| fixed == key);
    let observed = &answer.observed;
    let mut variation = base.point.variation;
    if observed.has_drawn && is_free(variation::DATA_KEY) && rng.bool() {
        let shapes = Data::iter().filter(|data| with_special_values || !data.is_special());
        variation.data = rng.choice(Vec::from_iter(shapes)).unwrap_or_default();
    }
    if observed.has_drawn && is_free(variation::SEED_KEY) && rng.bool() {
        variation.seed = rng.u32(1..10_000);
    }
    if observed.most_workgroups > 0 && is_free(variation::ORDER_KEY) && rng.f64() < 0.1 {
        variation.order = if rng.bool() {
            Order::Reversed
        } else {
            Order::Shuffled
        };
    }
    variation
}
