//! Sums that were added up wrongly.
//!
//! If the expected values turn out to be sums, means or products of the inputs, then the terms are
//! known, and the found values can be tried against other ways to read and to add them.

mod model;
mod reading;
mod terms;

use self::model::Sum;
use crate::diagnose::candidate::{Candidate, cost_of_choosing};
use crate::diagnose::observations::Observations;

/// How many terms the sampled results may have together. More take too long to try.
const MOST_TERMS: usize = 1 << 22;

/// How many terms they may have over all the sums that are tried without having been recognised.
const MOST_UNRECOGNISED_TERMS: usize = 1 << 19;

/// On how many results a sum must give the expected value.
const RESULTS_CHECKED: usize = 4;

/// The fraction of the terms' magnitudes by which a reference may be off, if it adds in f32.
const REFERENCE_ERROR: f64 = 4.0 * f32::EPSILON as f64;

/// On how many results a sum that was not recognised is compared with the expected values.
const RESULTS_CORRELATED: usize = 24;

/// A sum that is less correlated with the expected values than this is not the main part of them.
const LEAST_CORRELATION: f64 = 0.45;

pub(super) fn detect(seen: &Observations<'_>) -> Vec<Candidate> {
    let sample_len = seen.sampled().count();
    let mut sums = Sum::all(seen);
    sums.retain(|sum| sum.len * sample_len <= MOST_TERMS);
    if let Some(sum) = sums.iter().find_map(|sum| recognise(seen, sum)) {
        let mut candidates = faults_of(seen, &sum);
        candidates.extend(terms::wrong_type(seen, &sum));
        return candidates;
    }
    // A bias or a residual hides the sum in the expected values, but not in their errors.
    let all_terms: usize = sums.iter().map(|sum| sum.len * sample_len).sum();
    if all_terms > MOST_UNRECOGNISED_TERMS || sample_len < RESULTS_CHECKED {
        return Vec::new();
    }
    let mut candidates = Vec::new();
    for sum in sums.iter().filter(|sum| follows_expected(seen, sum)) {
        for mut candidate in faults_of(seen, sum) {
            candidate.evidence = candidate.evidence.less(cost_of_choosing(sums.len()));
            candidates.push(candidate);
        }
    }
    candidates
}

fn faults_of(seen: &Observations<'_>, sum: &Sum<'_>) -> Vec<Candidate> {
    let mut candidates = terms::wrong_terms(seen, sum);
    candidates.extend(reading::detect(seen, sum));
    candidates
}

/// The sum with the scale at which it gives the expected values, if there is one.
fn recognise<'a>(seen: &Observations<'_>, sum: &Sum<'a>) -> Option<Sum<'a>> {
    let indices = seen.some_written(RESULTS_CHECKED);
    let mut scales = vec![1.0, 1.0 / sum.len as f64];
    // A scale that is fitted to one result needs the others to confirm it.
    if indices.len() == RESULTS_CHECKED {
        scales.push(seen.expected(indices[0]) / sum.total(indices[0]));
    }
    for scale in scales {
        let mut scaled = sum.clone();
        scaled.scale = scale;
        let mut indices = indices.iter();
        if scale.is_normal() && indices.all(|&index| gives_expected(seen, &scaled, index)) {
            return Some(scaled);
        }
    }
    None
}

fn gives_expected(seen: &Observations<'_>, sum: &Sum<'_>, index: usize) -> bool {
    let mut total = 0.0;
    let mut magnitude = 0.0;
    for term in (0..sum.len).map(|term| sum.term(index, term)) {
        total += term;
        magnitude += term.abs();
    }
    let expected = seen.expected(index);
    let slack = if seen.is_float() {
        magnitude * REFERENCE_ERROR + seen.buffer.found.scalar.spacing().outward(expected)
    } else {
        0.25
    };
    (total - expected).abs() <= slack
}

/// Whether a sum rises and falls with the expected values. Most sums fit the lengths by coincidence,
/// and this spares the search of them.
fn follows_expected(seen: &Observations<'_>, sum: &Sum<'_>) -> bool {
    let indices = seen.some_written(RESULTS_CORRELATED);
    let totals = deviations(indices.iter().map(|&index| sum.total(index)).collect());
    let expected = deviations(indices.iter().map(|&index| seen.expected(index)).collect());
    let dot = |left: &[f64], right: &[f64]| -> f64 {
        (0..indices.len()).map(|i| left[i] * right[i]).sum()
    };
    let lengths = (dot(&totals, &totals) * dot(&expected, &expected)).sqrt();
    dot(&totals, &expected) / lengths >= LEAST_CORRELATION
}

/// How far each of `values` lies above their mean.
fn deviations(values: Vec<f64>) -> Vec<f64> {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.iter().map(|value| value - mean).collect()
}
