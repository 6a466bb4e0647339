//! Counts and totals of integers that many invocations add to.

use crate::diagnose::candidate::{Candidate, Evidence};
use crate::diagnose::observations::Observations;

/// The most that a shared direction is worth, in bits, since a rule for the sizes says more.
const MOST_DIRECTION_BITS: usize = 20;

/// What it adds, in bits, that the total is the length of an input: the buffer is a histogram, whose
/// faults nearly always either keep the total or err to one side.
const HISTOGRAM_BITS: f64 = 6.0;

pub(super) fn detect(seen: &Observations<'_>) -> Vec<Candidate> {
    let is_added_to = seen.buffer.initial.is_some() || seen.shares_memory();
    if seen.is_float() || !is_added_to || !seen.all(|expected, _| expected >= 0.0) {
        return Vec::new();
    }
    let mut candidates = Vec::from_iter(one_sided(seen));
    candidates.extend(same_total(seen));
    candidates
}

fn one_sided(seen: &Observations<'_>) -> Option<Candidate> {
    // Each value after the first is on the same side with even odds.
    let evidence = Evidence::of_all((seen.written.len() - 1).min(MOST_DIRECTION_BITS) as f64);
    if seen.all(|expected, found| found < expected) {
        let guess = "contributions are lost: they are skipped, or overwritten in a race";
        return Some(Candidate::new("too-low", evidence, "all are too low").guess(guess));
    }
    if seen.all(|expected, found| found > expected) {
        let guess = "something is counted twice, or does not belong: check the bounds, and the barriers \
                     between the steps";
        return Some(Candidate::new("too-high", evidence, "all are too high").guess(guess));
    }
    None
}

fn same_total(seen: &Observations<'_>) -> Option<Candidate> {
    let errors = seen.buffer.wrong.iter().map(|&index| seen.error(index));
    if errors.clone().sum::<f64>() != 0.0 {
        return None;
    }
    let total: f64 = (0..seen.len()).map(|index| seen.expected(index)).sum();
    let mut inputs = seen.inputs.iter();
    let counted = inputs.find(|input| input.values.len() as f64 == total)?;
    // Errors of random signs would add up to about this much, either way.
    let usual_sum = errors.map(|error| error * error).sum::<f64>().sqrt();
    let evidence = Evidence::of_all(f64::log2(2.0 * usual_sum) + HISTOGRAM_BITS);
    let fact = format!(
        "the counts still add up to {total}, the length of {}",
        counted.subject
    );
    let guess = "nothing is lost, but items land in the wrong bins: check how the bin is computed \
                 and rounded, and which items are read";
    Some(Candidate::new("same-total", evidence, fact).guess(guess))
}
