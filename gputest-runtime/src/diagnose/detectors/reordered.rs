//! Right values in the wrong places, by no rule that is known.

use super::lookup::SortedValues;
use crate::diagnose::Input;
use crate::diagnose::candidate::{Candidate, Evidence};
use crate::diagnose::observations::{Observations, Trial};

/// Sorting more wrong values than this takes too long.
const MOST_SORTED: usize = 1 << 18;

/// All three findings say that values were moved whole, so they are no rivals of each other.
const ID: &str = "reordered";

/// Fewer values than this may be in order by chance.
const FEWEST_IN_ORDER: usize = 8;

pub(super) fn detect(seen: &Observations<'_>) -> Vec<Candidate> {
    let mut candidates = Vec::from_iter(permuted(seen));
    candidates.extend(expected_elsewhere(seen));
    for input in seen.bound_inputs() {
        candidates.extend(copied(seen, input));
        candidates.extend(picked_from(seen, input));
    }
    candidates
}

fn guess(seen: &Observations<'_>) -> &'static str {
    let expected = (0..seen.len()).map(|index| seen.expected(index));
    let is_sorted = expected.clone().is_sorted() || expected.rev().is_sorted();
    if is_sorted && seen.len() >= FEWEST_IN_ORDER {
        "the values are not in order: check the direction and the type of the comparison, the \
         number of passes, and the barriers between them"
    } else if seen.shares_memory() {
        "the values are right and their places are not: check the indices, and the barriers \
         between writing shared memory and reading it"
    } else {
        "the values are right and their places are not: check the indices and strides"
    }
}

/// Finds that the wrong elements hold just the values that are expected of them, in another order.
fn permuted(seen: &Observations<'_>) -> Option<Candidate> {
    if seen.written.len() > MOST_SORTED {
        return None;
    }
    let sorted_by = |value: &dyn Fn(usize) -> f64| {
        let written = seen.written.iter();
        let mut pairs: Vec<_> = written.map(|&index| (value(index), index)).collect();
        pairs.sort_unstable_by(|left, right| left.0.total_cmp(&right.0));
        pairs.into_iter().map(|(_, index)| index)
    };
    let judge = seen.buffer.judge?;
    let places = sorted_by(&|index| seen.expected(index));
    let holders = sorted_by(&|index| seen.found(index));
    for (place, holder) in places.zip(holders) {
        if !judge.accepts(place, seen.buffer.found.bits(holder)) {
            return None;
        }
    }
    // Sorted values lie close together, so the match means only as much as the tolerance is tight.
    let evidence = seen.score_trials(|index| {
        let bits = f64::log2(seen.error(index).abs() / seen.slack(index));
        Trial::Held(bits.max(0.0))
    });
    let evidence = Evidence::of_all(evidence.loose().bits);
    Some(Candidate::new(ID, evidence, "the right values in another order").guess(guess(seen)))
}

/// Scores the claim that each found value is one of `values`.
fn score_membership(seen: &Observations<'_>, values: &SortedValues) -> Evidence {
    let evidence = seen.score_trials(|index| {
        let found = seen.found(index);
        // A read out of bounds gives zero, so a zero says nothing either way.
        if found == 0.0 {
            return Trial::Skipped;
        }
        let choices = values.count_near(found, seen.error(index).abs());
        seen.compare(index, values.nearest(found)).best_of(choices)
    });
    evidence.loose()
}

fn expected_elsewhere(seen: &Observations<'_>) -> Option<Candidate> {
    let expected = SortedValues::of(seen.buffer.judge?.expected)?;
    let evidence = score_membership(seen, &expected).less(1.0);
    let fact = "each holds a value that is expected at another index";
    Some(Candidate::new(ID, evidence, fact).guess(guess(seen)))
}

fn copied(seen: &Observations<'_>, input: &Input<'_>) -> Option<Candidate> {
    if input.values.len() != seen.len() {
        return None;
    }
    let evidence = seen.score(|index| Some(input.values.get(index)));
    let fact = format!("each equals {} at its index", input.subject);
    let guess = "the input passes through unchanged there: the operation is skipped, or has no \
                 effect";
    Some(Candidate::new("input-copied", evidence, fact).guess(guess))
}

/// Finds that both the expected and the found values are elements of an input, as in a gather.
fn picked_from(seen: &Observations<'_>, input: &Input<'_>) -> Option<Candidate> {
    let values = SortedValues::of(input.values)?;
    let scalar = input.values.scalar;
    let is_from_input = |index| {
        let expected = seen.expected(index);
        (values.nearest(expected) - expected).abs() < scalar.spacing().outward(expected) / 16.0
    };
    if !seen.sampled().all(is_from_input) {
        return None;
    }
    let evidence = score_membership(seen, &values).less(2.0);
    let fact = format!("each is an element of {}, but the wrong one", input.subject);
    // A maximum or a minimum also picks an element, and errs to one side if it misses some.
    let is_one_sided = seen.all(|expected, found| found < expected)
        || seen.all(|expected, found| found > expected);
    let guess = if is_one_sided {
        "if this is a maximum or a minimum, it covers the wrong elements: check the bounds of the \
         loop or window, and that all partial results are combined"
    } else {
        "the kernel reads that input at the wrong index: check its strides and offsets"
    };
    Some(Candidate::new(ID, evidence, fact).guess(guess))
}
