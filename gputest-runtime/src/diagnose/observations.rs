//! What all detectors start from, and the test that scores a prediction of the wrong values.

use std::collections::{HashMap, HashSet};

use super::candidate::{Evidence, cost_of_choosing};
use super::planes::Plane;
use super::{Input, WrongBuffer, dependence};
use crate::check::scalar_type::ScalarType;

/// On how many wrong values each prediction is tried, so that a large failure stays quick.
const SAMPLE_LEN: usize = 48;

/// The most that a prediction can earn in all. With this limit, predictions that explain the whole
/// sample come out equal whatever their rounding, and the costs of their searches decide.
const MOST_BITS: f64 = 144.0;

/// The most that a prediction can earn on one value.
pub(super) const MOST_BITS_PER_VALUE: f64 = 20.0;

/// A prediction is given up once it has missed this many more values than it has hit.
const MOST_EXCESS_MISSES: usize = 4;

/// A prediction that holds for a smaller share of the values that it speaks of is no pattern.
const LEAST_SHARE_HELD: f64 = 0.75;

/// A prediction that speaks of a smaller share of the sample is no pattern.
const LEAST_SHARE_TRIED: f64 = 0.125;

/// A prediction must be this many times closer to the found value than the expected value is.
const LEAST_GAIN: f64 = 3.0;

/// A prediction that is this many times closer holds, whatever the tolerance.
const DECISIVE_GAIN: f64 = 1024.0;

/// How many of a case's inputs are searched.
const MOST_INPUTS: usize = 6;

/// How many pairs of values show whether a result depends on an input.
const DEPENDENCE_SAMPLE_LEN: usize = 1024;

/// How a pattern fared on one wrong value.
#[derive(Clone, Copy)]
pub(super) enum Trial {
    /// It held, and chance would have had odds of this many bits against that.
    Held(f64),
    Missed,
    /// It says nothing of this value, or it was fitted to it.
    Skipped,
}

impl Trial {
    /// The trial of a condition that chance meets with odds of `bits` against.
    pub fn of(holds: bool, bits: f64) -> Self {
        if holds {
            Self::Held(bits)
        } else {
            Self::Missed
        }
    }

    /// Allows for a prediction that was the best of `choices` for this value.
    pub fn best_of(self, choices: usize) -> Self {
        match self {
            // The nearest of many earns about a bit by luck alone. The result may be negative, so
            // that lucky values do not add up over a sample.
            Self::Held(bits) => Self::Held(bits - cost_of_choosing(choices) - 2.0),
            other => other,
        }
    }
}

/// One of the wrong values on which predictions are tried.
struct Sampled {
    index: usize,
    /// The most that a prediction can earn on it.
    worth: f64,
}

/// A wrong buffer, with what several detectors need to know of it.
pub(super) struct Observations<'a> {
    pub buffer: &'a WrongBuffer<'a>,
    /// The wrong scalars that still hold what they started with.
    pub untouched: Vec<usize>,
    /// The wrong scalars that a kernel wrote. It is empty if no values were expected.
    pub written: Vec<usize>,
    pub planes: Vec<Plane>,
    /// The inputs that are searched, with those of the writer first.
    pub inputs: Vec<&'a Input<'a>>,
    /// The inputs on which each expected value depends at its own index.
    pub elementwise_inputs: Vec<&'a Input<'a>>,
    sample: Vec<Sampled>,
}

impl<'a> Observations<'a> {
    pub fn of(buffer: &'a WrongBuffer<'a>) -> Self {
        let mut untouched = Vec::new();
        let mut written = Vec::new();
        for &index in buffer.wrong {
            if buffer.is_untouched(index) {
                untouched.push(index);
            } else {
                written.push(index);
            }
        }
        // A few of many wrong integers are bound to equal what was there before.
        if !buffer.found.scalar.is_float() && untouched.len() * 8 < written.len() {
            untouched.clear();
            written = buffer.wrong.to_vec();
        }
        if buffer.judge.is_none() {
            written.clear();
        }
        let mut seen = Self {
            buffer,
            untouched,
            written,
            planes: Plane::all(buffer),
            inputs: Vec::new(),
            elementwise_inputs: Vec::new(),
            sample: Vec::new(),
        };
        seen.inputs = seen.choose_inputs();
        seen.elementwise_inputs = seen.find_elementwise_inputs();
        seen.sample = seen.draw_sample();
        seen
    }

    fn choose_inputs(&self) -> Vec<&'a Input<'a>> {
        let newest_first = self.buffer.inputs.iter().rev();
        let mut inputs: Vec<_> = newest_first.collect();
        inputs.retain(|input| input.values.len() > 0);
        inputs.sort_by_key(|input| !self.may_be_read(input));
        inputs.truncate(MOST_INPUTS);
        inputs.sort_by_key(|input| (!self.may_be_read(input), input.id));
        inputs
    }

    fn may_be_read(&self, input: &Input<'_>) -> bool {
        let writer = self.buffer.writer;
        writer.is_none_or(|writer| writer.bound.contains(&input.id))
    }

    /// The inputs that were bound to the writer, or all of them if the writer is not known.
    pub fn bound_inputs(&self) -> impl Iterator<Item = &'a Input<'a>> {
        let inputs = self.inputs.iter().copied();
        inputs.filter(|input| self.may_be_read(input))
    }

    fn find_elementwise_inputs(&self) -> Vec<&'a Input<'a>> {
        let Some(judge) = self.buffer.judge else {
            return Vec::new();
        };
        let indices = spread(self.len(), DEPENDENCE_SAMPLE_LEN);
        let is_only = self.buffer.writer.is_some() && self.bound_inputs().count() == 1;
        self.bound_inputs()
            .filter(|input| input.values.len() == self.len())
            .filter(|input| {
                dependence::is_elementwise(input.values, judge.expected, &indices, is_only)
            })
            .collect()
    }

    fn draw_sample(&self) -> Vec<Sampled> {
        let indices = self.some_written(SAMPLE_LEN);
        let mut repeats = HashMap::new();
        for &index in &indices {
            *repeats.entry(self.buffer.found.bits(index)).or_insert(0.0) += 1.0;
        }
        let count = indices.len() as f64;
        let most = MOST_BITS_PER_VALUE.min(MOST_BITS / count);
        let mut values_met = HashSet::new();
        let mut pairs_met = HashSet::new();
        let mut sample = Vec::new();
        for index in indices {
            let found = self.buffer.found.bits(index);
            let is_new_value = values_met.insert(found);
            let is_new_pair = pairs_met.insert((self.expected(index).to_bits(), found));
            // A value that comes again is as easy to guess as it is common, and the same mistake
            // on the same value is no news at all.
            let worth = if is_new_value {
                most
            } else if is_new_pair {
                most.min(f64::log2(count / repeats[&found]))
            } else {
                0.0
            };
            sample.push(Sampled { index, worth });
        }
        sample
    }

    /// How many scalars the buffer has.
    pub fn len(&self) -> usize {
        self.buffer.found.len()
    }

    /// The expected value, or NaN if the buffer was only read.
    pub fn expected(&self, index: usize) -> f64 {
        match &self.buffer.judge {
            Some(judge) => judge.expected.get(index),
            None => f64::NAN,
        }
    }

    pub fn found(&self, index: usize) -> f64 {
        self.buffer.found.get(index)
    }

    /// The found value less the expected one.
    pub fn error(&self, index: usize) -> f64 {
        self.found(index) - self.expected(index)
    }

    pub fn is_float(&self) -> bool {
        self.buffer.found.scalar.is_float()
    }

    /// Whether the buffer, or an input of its writer, is of this type.
    pub fn has_scalars_of(&self, scalar: ScalarType) -> bool {
        let mut inputs = self.bound_inputs();
        self.buffer.found.scalar == scalar || inputs.any(|input| input.values.scalar == scalar)
    }

    /// Whether the writer's invocations can see each other's writes.
    pub fn shares_memory(&self) -> bool {
        self.buffer
            .writer
            .is_some_and(|writer| writer.shares_memory)
    }

    /// Up to `count` of the written wrong indices, in order, with the first among them.
    pub fn some_written(&self, count: usize) -> Vec<usize> {
        let places = spread(self.written.len(), count).into_iter();
        places.map(|place| self.written[place]).collect()
    }

    /// The indices on which predictions are tried.
    pub fn sampled(&self) -> impl Iterator<Item = usize> + Clone {
        self.sample.iter().map(|sampled| sampled.index)
    }

    /// Whether `test` holds for the expected and the found value of every written wrong scalar.
    pub fn all(&self, test: impl Fn(f64, f64) -> bool) -> bool {
        let mut written = self.written.iter();
        written.all(|&index| test(self.expected(index), self.found(index)))
    }

    /// The evidence for a rule that was shown to hold for every wrong value, however they repeat.
    pub fn full_evidence(&self) -> Evidence {
        Evidence::of_all(MOST_BITS.min(MOST_BITS_PER_VALUE * self.sample.len() as f64))
    }

    /// How far rounding can take the found value from a right prediction of it.
    pub fn slack(&self, index: usize) -> f64 {
        let Some(judge) = self.buffer.judge else {
            return 0.0;
        };
        let size = self.expected(index).abs().max(self.found(index).abs());
        let gap = self.buffer.found.scalar.spacing().outward(size);
        let rounding = if self.is_float() { 8.0 * gap } else { 0.5 };
        // The tolerance is for the right formula, and a wrong one may round somewhat worse.
        4.0 * judge.tolerance(index).allowance(size, gap) + rounding
    }

    /// Tries one predicted value. Chance would put a prediction about as far from the found value
    /// as the expected one is, so the evidence is how many times closer it comes.
    pub fn compare(&self, index: usize, predicted: f64) -> Trial {
        let found = self.found(index);
        let error = self.error(index).abs();
        if !found.is_finite() {
            let is_same = predicted == found || (predicted.is_nan() && found.is_nan());
            return Trial::of(is_same, 1.0);
        }
        let predicted = if self.is_float() {
            predicted
        } else {
            predicted.round()
        };
        let miss = (found - predicted).abs();
        // Beside a large error, any tiny prediction would be close to a tiny found value.
        let is_decisive = miss * DECISIVE_GAIN <= error.min(found.abs());
        let is_close = is_decisive || miss <= self.slack(index);
        let holds = is_close && error > 0.0 && miss * LEAST_GAIN <= error;
        // Whole numbers are hit exactly as easily in a float as in an integer.
        let mut step = self.buffer.found.scalar.spacing().outward(found);
        if found.fract() == 0.0 && self.expected(index).fract() == 0.0 {
            step = step.max(1.0);
        }
        let bits = f64::log2(error / miss.max(step / 2.0));
        Trial::of(holds, bits.max(0.0))
    }

    /// Scores a prediction of the found values, which is `None` where it says nothing.
    pub fn score(&self, predict: impl Fn(usize) -> Option<f64>) -> Evidence {
        self.score_trials(|index| match predict(index) {
            Some(predicted) => self.compare(index, predicted),
            None => Trial::Skipped,
        })
    }

    /// The multiple of `term` that each error is, and the evidence for that.
    pub fn fit_error(&self, term: impl Fn(usize) -> f64) -> Option<(f64, Evidence)> {
        // The largest term gives the multiple with the most digits.
        let fitted = largest_by(self.sampled(), |index| term(index).abs())?;
        let multiple = self.error(fitted) / term(fitted);
        if !multiple.is_finite() {
            return None;
        }
        let evidence = self.score(|index| {
            if index == fitted {
                return None;
            }
            Some(self.expected(index) + multiple * term(index))
        });
        Some((multiple, evidence))
    }

    /// Adds up how a pattern fares on the sample.
    pub fn score_trials(&self, try_on: impl Fn(usize) -> Trial) -> Evidence {
        let mut evidence = Evidence::NONE;
        for sampled in &self.sample {
            match try_on(sampled.index) {
                Trial::Skipped => continue,
                Trial::Missed => {}
                Trial::Held(bits) => {
                    evidence.bits += bits.min(sampled.worth);
                    evidence.held += 1;
                }
            }
            evidence.tried += 1;
            let missed = evidence.tried - evidence.held;
            if missed >= evidence.held + MOST_EXCESS_MISSES {
                return Evidence::NONE;
            }
        }
        let share_tried = evidence.tried as f64 / self.sample.len() as f64;
        if evidence.share_held() < LEAST_SHARE_HELD || share_tried < LEAST_SHARE_TRIED {
            return Evidence::NONE;
        }
        evidence
    }
}

/// Up to `count` numbers below `len`, in order from 0, spread so as to follow no period.
pub(super) fn spread(len: usize, count: usize) -> Vec<usize> {
    if len <= count {
        return (0..len).collect();
    }
    let pick = |part: usize| {
        let start = part * len / count;
        let end = (part + 1) * len / count;
        let jitter = (part as f64 * std::f64::consts::GOLDEN_RATIO).fract();
        start + (jitter * (end - start) as f64) as usize
    };
    (0..count).map(pick).collect()
}

/// The one of `items` for which `key` is the largest. Of equals, it is the first.
pub(super) fn largest_by<T: Copy>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(T) -> f64,
) -> Option<T> {
    let mut largest = None;
    let mut largest_key = f64::NEG_INFINITY;
    for item in items {
        let own_key = key(item);
        if own_key > largest_key {
            largest = Some(item);
            largest_key = own_key;
        }
    }
    largest
}

/// The middle one of `values`, of which there is at least one.
pub(super) fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut sorted = Vec::from_iter(values);
    sorted.sort_by(f64::total_cmp);
    sorted[sorted.len() / 2]
}
