//! Reducing a failing case to its smallest sizes and its plainest data.

use std::collections::HashMap;
use std::fmt;

use gputest_metadata::diagnostic::Label;
use gputest_metadata::domain::Domain;
use gputest_metadata::outcome::FailureKind;
use gputest_metadata::trial::Answer;
use gputest_metadata::variation::{self, Data, Order, Variation};
use strum::IntoEnumIterator;

use super::outcome::Outcome;
use super::point::{Function, Point};
use super::sizes::{self, Size};
use super::target::Base;
use super::{Care, Tester};
use crate::error::Error;

/// A first pass tries so many of a size's least values one by one, and a second more. Past those,
/// both try the values around each power of two.
const VALUES_ONE_BY_ONE: [u64; 2] = [2, 130];

/// A size is said to fail from some value on if so many after that fail too.
const VALUES_PAST_A_BOUNDARY: u64 = 3;

/// The smallest case that fails as the first one did.
pub struct Shrunk {
    pub point: Point,
    pub answer: Answer,
    /// One for each size that cannot be smaller.
    pub boundaries: Vec<Boundary>,
    /// Whether it was cut short for want of time.
    pub is_unfinished: bool,
}

/// Where the failures of one size begin.
pub struct Boundary {
    /// The name of the size, such as `n` or `ne[2]`.
    pub size: String,
    pub last_good: u64,
    pub first_bad: u64,
    /// Whether the next few values fail too.
    pub goes_on_failing: bool,
    /// Whether one of those has passed, rather than been refused or left untried.
    pub passes_again: bool,
    /// Whether no declared case has so large a value.
    pub is_past_declared: bool,
}

/// How a candidate went.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Passed,
    FailedAlike,
    /// It was refused or failed in another way, or there was no time to run it.
    Neither,
}

struct Shrinker<'a> {
    function: &'a Function,
    sizes: &'a [Size],
    start: &'a Base,
    tester: &'a mut dyn Tester,
    original: Likeness,
    known: HashMap<Point, Verdict>,
    best: Point,
    answer: Answer,
}

/// What two failures must have in common to count as the same.
#[derive(PartialEq)]
struct Likeness {
    kind: Option<FailureKind>,
    location: Option<String>,
    /// The place in a shader, or for a panic or an error its words without their numbers.
    cause: Option<String>,
    is_beyond_doubt: bool,
}

/// Reduces `start`, which has failed with `answer`.
pub fn shrink(
    function: &Function,
    sizes: &[Size],
    start: &Base,
    answer: Answer,
    tester: &mut dyn Tester,
) -> Result<Shrunk, Error> {
    let mut shrinker = Shrinker {
        function,
        sizes,
        start,
        tester,
        original: Likeness::of(&answer, &start.point),
        known: HashMap::new(),
        best: start.point.clone(),
        answer,
    };
    for one_by_one in VALUES_ONE_BY_ONE {
        loop {
            let before = shrinker.best.clone();
            shrinker.simplify()?;
            for size in sizes {
                shrinker.reduce(size, one_by_one)?;
            }
            if shrinker.best == before {
                break;
            }
        }
    }
    let is_unfinished = shrinker.tester.is_out_of_time();
    let mut boundaries = Vec::new();
    for size in sizes {
        boundaries.extend(shrinker.boundary(size)?);
    }
    Ok(Shrunk {
        point: shrinker.best,
        answer: shrinker.answer,
        boundaries,
        is_unfinished,
    })
}

impl Shrinker<'_> {
    /// Tries to do without each part of the variation, and without each key that has a default.
    fn simplify(&mut self) -> Result<(), Error> {
        self.try_variation(variation::ORDER_KEY, |it| it.order = Order::Any)?;
        self.try_variation(variation::DATA_KEY, |it| {
            *it = Variation {
                order: it.order,
                ..Variation::NONE
            }
        })?;
        self.try_variation(variation::SEED_KEY, |it| it.seed = 0)?;
        for plainer in Data::iter() {
            if plainer < self.best.variation.data {
                self.try_variation(variation::DATA_KEY, |it| it.data = plainer)?;
            }
        }
        if self.best.variation.order == Order::Shuffled {
            self.try_variation(variation::ORDER_KEY, |it| it.order = Order::Reversed)?;
        }

        for (index, key) in self.function.signature.keys.iter().enumerate() {
            if let Some(default) = &key.default
                && self.is_free(&key.name)
                // A size's default may well be the larger.
                && !self.sizes.iter().flat_map(|it| &it.slots).any(|slot| slot.key == index)
            {
                let mut candidate = self.best.clone();
                candidate.values[index].clone_from(default);
                self.adopt_if_failing(candidate)?;
            }
        }
        Ok(())
    }

    fn try_variation(
        &mut self,
        key: &str,
        change: impl FnOnce(&mut Variation),
    ) -> Result<(), Error> {
        let mut candidate = self.best.clone();
        change(&mut candidate.variation);
        if self.is_free(key) {
            self.adopt_if_failing(candidate)?;
        }
        Ok(())
    }

    /// Finds the least value of `size` that fails: first from below, and then by halving the gap.
    fn reduce(&mut self, size: &Size, one_by_one: u64) -> Result<(), Error> {
        let Some((domain, mut failing)) = self.position(size) else {
            return Ok(());
        };
        let mut indices: Vec<u64> = (0..one_by_one).collect();
        for power in 1..u64::BITS {
            let index = domain.count_below(1 << power);
            indices.extend([index.saturating_sub(1), index, index.saturating_add(1)]);
        }
        indices.sort_unstable();
        indices.dedup();

        let mut first_untried = 0;
        for index in indices {
            if index >= failing {
                break;
            }
            if self.adopt_if_failing(self.with(size, domain.at(index)))? {
                failing = index;
            } else {
                first_untried = index + 1;
            }
        }
        while first_untried < failing {
            let middle = first_untried.midpoint(failing);
            if self.adopt_if_failing(self.with(size, domain.at(middle)))? {
                failing = middle;
            } else {
                first_untried = middle + 1;
            }
        }
        Ok(())
    }

    /// Says where the failures of `size` begin, as far as that has been seen.
    fn boundary(&mut self, size: &Size) -> Result<Option<Boundary>, Error> {
        let Some((domain, failing)) = self.position(size).filter(|&(_, index)| index > 0) else {
            return Ok(None);
        };
        let last_good = domain.at(failing - 1);
        if self.run(self.with(size, last_good))?.0 != Verdict::Passed {
            return Ok(None);
        }
        let mut verdicts = Vec::new();
        for step in 1..=VALUES_PAST_A_BOUNDARY {
            let later = self.with(size, domain.at(failing + step));
            verdicts.push(self.run(later)?.0);
        }
        let first_bad = domain.at(failing);
        let mut declared = self.function.declared.iter();
        Ok(Some(Boundary {
            size: self.function.slot_name(&self.best, size.slots[0]),
            last_good,
            first_bad,
            goes_on_failing: verdicts.iter().all(|&it| it == Verdict::FailedAlike),
            passes_again: verdicts.contains(&Verdict::Passed),
            is_past_declared: declared.all(|case| size.get(case) < Some(first_bad)),
        }))
    }

    /// The domain of `size`, and the index in it of its present value, unless it must not change.
    fn position(&self, size: &Size) -> Option<(Domain, u64)> {
        let keys = &self.function.signature.keys;
        if !size
            .slots_in(&self.best)
            .iter()
            .all(|slot| self.is_free(&keys[slot.key].name))
        {
            return None;
        }
        let mut domain = size.domain(&self.start.point, self.function, self.sizes);
        let first = size.get(&self.start.point)?;
        if domain.at_least(first) != first {
            // A name from a bug report need not keep to the domain that its test states.
            domain = sizes::suggested_by([1, 2, 3, first].into_iter());
        }
        let index = domain.count_below(size.get(&self.best)?);
        Some((domain, index))
    }

    fn is_free(&self, key: &str) -> bool {
        !self.start.fixed_keys.iter().any(|fixed| fixed == key)
    }

    fn with(&self, size: &Size, value: u64) -> Point {
        let mut point = self.best.clone();
        size.set(&mut point, value);
        point
    }

    fn adopt_if_failing(&mut self, candidate: Point) -> Result<bool, Error> {
        if candidate == self.best {
            return Ok(false);
        }
        // One that has failed before was adopted then, and is no gain now.
        let (Verdict::FailedAlike, Some(answer)) = self.run(candidate.clone())? else {
            return Ok(false);
        };
        self.best = candidate;
        self.answer = answer;
        Ok(true)
    }

    /// Gives the answer too, unless the candidate has run before.
    fn run(&mut self, candidate: Point) -> Result<(Verdict, Option<Answer>), Error> {
        if let Some(&known) = self.known.get(&candidate) {
            return Ok((known, None));
        }
        if self.tester.is_out_of_time() {
            return Ok((Verdict::Neither, None));
        }
        let care = Care {
            is_heavy: self.start.is_heavy,
            ..Care::default()
        };
        let answer = self.tester.run(&self.function.name(&candidate), care)?;
        let mut likeness = Likeness::of(&answer, &candidate);
        // A doubtful failure may turn into a plain one, but not the other way round.
        likeness.is_beyond_doubt &= self.original.is_beyond_doubt;
        let verdict = if answer.record.kind.is_none() {
            Verdict::Passed
        } else if likeness == self.original {
            Verdict::FailedAlike
        } else {
            Verdict::Neither
        };
        self.known.insert(candidate, verdict);
        Ok((verdict, Some(answer)))
    }
}

impl Likeness {
    fn of(answer: &Answer, point: &Point) -> Self {
        let record = &answer.record;
        let report = record.diagnostic.as_deref().cloned().unwrap_or_default();
        let cause = match record.kind {
            Some(FailureKind::WrongValue) => None,
            Some(FailureKind::Sanitizer) => {
                let site = report.details.iter().find(|it| it.label == Label::Site);
                site.map(|site| site.text.clone())
            }
            _ => Some(report.headline.replace(|it: char| it.is_ascii_digit(), "")),
        };
        Self {
            kind: record.kind,
            location: report.location,
            cause,
            is_beyond_doubt: Outcome::of(answer, point.variation.data) == Outcome::Finding,
        }
    }
}

impl fmt::Display for Boundary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            size,
            last_good,
            first_bad,
            ..
        } = self;
        if self.goes_on_failing {
            write!(f, "passes up to {size}={last_good}, fails from {first_bad}")?;
        } else {
            write!(f, "passes at {size}={last_good}, fails at {first_bad}")?;
        }
        if self.passes_again {
            write!(f, ", though not at all that follow")?;
        }
        if first_bad - last_good > 1 {
            write!(f, "; no value between the two was tried")?;
        }
        Ok(())
    }
}
