//! Conditions on an input, or on the expected value, that pick out the wrong elements.

use super::region::Region;
use crate::check::text::rough;
use crate::check::values::Values;
use crate::diagnose::candidate::cost_of_choosing;
use crate::diagnose::observations::Observations;

/// Conditions take many passes over the values, and are not sought in a larger buffer.
const MOST_SEARCHED: usize = 1 << 20;

/// The cost, in bits, of a condition that has no number in it.
const SIMPLE_COST: f64 = 4.0;

/// What a condition on the expected value costs beyond one on an input, which is nearer the cause.
const EXPECTED_COST: f64 = 1.0;

/// A condition is no cause unless nearly all the elements that meet it are wrong.
const LEAST_SHARE_WRONG: f64 = 0.8;

/// A condition on an input and one on the result are often the same, and so have one id.
const ID: &str = "value-condition";

const SPECIAL_CASE: &str = "the kernel treats that case differently from the reference";
const NEGATIVE: &str = "negative values are treated differently from the reference: check that \
                        branch, and any unsigned type, sign extension, `abs` or root";
const RANGE: &str = "the formula fails over that range: look for an overflow, a missing clamp, or \
                     a wrong threshold";
const MISSING_CLAMP: &str = "the clamp, mask or special case that gives that value is missing or \
                             wrong";

/// Collects the conditions on one buffer that hold at every wrong element.
struct Conditions<'a> {
    seen: &'a Observations<'a>,
    subject: &'a str,
    values: Values<'a>,
    is_expected: bool,
    regions: Vec<Region>,
}

pub(super) fn regions(seen: &Observations<'_>) -> Vec<Region> {
    let buffer = seen.buffer;
    let mut regions = Vec::new();
    if buffer.layout.opaque || seen.len() > MOST_SEARCHED {
        return regions;
    }
    let mut search = |subject, values, is_expected| {
        let mut conditions = Conditions {
            seen,
            subject,
            values,
            is_expected,
            regions: Vec::new(),
        };
        conditions.try_cases();
        conditions.try_ranges();
        regions.extend(conditions.regions);
    };
    for input in &seen.elementwise_inputs {
        search(&input.subject, input.values, false);
    }
    if let Some(initial) = buffer.initial {
        search("the starting value", initial, false);
    }
    if let Some(judge) = buffer.judge {
        search("the expected value", judge.expected, true);
    }
    regions
}

impl Conditions<'_> {
    fn at_wrong(&self) -> impl Iterator<Item = f64> {
        let wrong = self.seen.buffer.wrong.iter();
        wrong.map(|&index| self.values.get(index))
    }

    fn try_condition(
        &mut self,
        words: &str,
        cost: f64,
        guess: Option<&'static str>,
        holds: impl Fn(f64) -> bool,
    ) {
        if !self.at_wrong().all(&holds) {
            return;
        }
        let wrong = self.seen.buffer.wrong.len();
        let all = (0..self.values.len()).map(|index| self.values.get(index));
        let size = all.filter(|&value| holds(value)).count();
        let is_sufficient = wrong as f64 >= LEAST_SHARE_WRONG * size as f64;
        // Some threshold always fits the wrong elements loosely, so it must fit well to be told.
        let has_threshold = cost > SIMPLE_COST;
        if has_threshold && !is_sufficient {
            return;
        }
        let how = if size == wrong { "exactly" } else { "only" };
        let fact = format!("{how} where {} {words}", self.subject);
        let mut region = Region::new(ID, size, cost, fact);
        if self.is_expected {
            region.cost += EXPECTED_COST;
        }
        if is_sufficient {
            region.guess = guess;
        }
        self.regions.push(region);
    }

    fn try_cases(&mut self) {
        let special = Some(SPECIAL_CASE);
        let zero = if self.is_expected {
            MISSING_CLAMP
        } else {
            SPECIAL_CASE
        };
        let ties = "ties are rounded differently: `round` takes them to the even integer";
        self.try_condition("is zero", SIMPLE_COST, Some(zero), |value| value == 0.0);
        self.try_condition("is NaN", SIMPLE_COST, special, f64::is_nan);
        self.try_condition("is not finite", SIMPLE_COST, special, |value| {
            !value.is_finite()
        });
        self.try_condition("is negative", SIMPLE_COST, Some(NEGATIVE), |value| {
            value < 0.0
        });
        self.try_condition("is positive", SIMPLE_COST, special, |value| value > 0.0);
        self.try_condition(
            "lies halfway between integers",
            SIMPLE_COST,
            Some(ties),
            |value| value.fract().abs() == 0.5,
        );
    }

    fn try_ranges(&mut self) {
        let least = self.at_wrong().fold(f64::INFINITY, f64::min);
        let most = self.at_wrong().fold(f64::NEG_INFINITY, f64::max);
        let smallest = self.at_wrong().map(f64::abs).fold(f64::INFINITY, f64::min);
        let largest = self.at_wrong().map(f64::abs).fold(0.0, f64::max);
        // Any one element may be alone with its value, so that is no condition.
        if self.seen.buffer.wrong.len() < 2 {
            return;
        }
        let cost = SIMPLE_COST + cost_of_choosing(self.values.len());
        // Large results are the first to exceed an absolute tolerance, whatever the fault is.
        let range = if self.is_expected { None } else { Some(RANGE) };
        let single = Some(if self.is_expected {
            MISSING_CLAMP
        } else {
            SPECIAL_CASE
        });
        self.try_condition(&format!("is {}", rough(least)), cost, single, |value| {
            value == least
        });
        let words = format!("is {} or {}", rough(least), rough(most));
        self.try_condition(&words, cost + 1.0, single, |value| {
            value == least || value == most
        });
        let words = format!("is {} or more", rough(least));
        self.try_condition(&words, cost, range, |value| value >= least);
        let words = format!("is {} or less", rough(most));
        self.try_condition(&words, cost, range, |value| value <= most);
        let words = format!("has a magnitude of {} or more", rough(smallest));
        self.try_condition(&words, cost, range, |value| value.abs() >= smallest);
        let words = format!("has a magnitude of {} or less", rough(largest));
        self.try_condition(&words, cost, range, |value| value.abs() <= largest);
    }
}
