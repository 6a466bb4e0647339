//! Results that are small differences of large numbers, and have lost their digits.

use super::precision::{MOST_STEPS, largest};
use crate::check::scalar_type::ScalarType;
use crate::check::text::rough;
use crate::diagnose::Input;
use crate::diagnose::candidate::Candidate;
use crate::diagnose::observations::{Observations, Trial, spread};

const ID: &str = "cancellation";

/// The cost, in bits, of the size that is fitted. It leaves a short type as the better account
/// where both fit.
const COST: f64 = 10.0;

/// A grid that is fewer gaps wide than this comes about in any subtraction.
const FEWEST_GAPS_IN_A_STEP: f64 = 64.0;

/// From how many values the mean and the deviation of an input are estimated.
const INPUT_SAMPLE_LEN: usize = 256;

/// An input whose mean is fewer deviations from 0 than this loses few digits in its squares.
const FEWEST_DEVIATIONS: f64 = 30.0;

/// By what factor, either way, the errors may differ from what one rounding of a square gives.
const LEEWAY: f64 = 32.0;

/// Errors of more than this fraction of the results would fit any cause.
const LARGEST_TELLING_ERROR: f64 = 0.5;

pub(super) fn detect(seen: &Observations<'_>) -> Vec<Candidate> {
    if !seen.is_float() || !seen.sampled().all(|index| seen.error(index).is_finite()) {
        return Vec::new();
    }
    let mut candidates = Vec::from_iter(coarse_grid(seen));
    for input in &seen.inputs {
        candidates.extend(far_from_zero(seen, input));
    }
    candidates
}

/// Finds the errors of a variance that is taken from the squares of values far from 0.
fn far_from_zero(seen: &Observations<'_>, input: &Input<'_>) -> Option<Candidate> {
    let places = spread(input.values.len(), INPUT_SAMPLE_LEN);
    let values: Vec<f64> = places
        .iter()
        .map(|&place| input.values.get(place))
        .collect();
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    let deviation = (squares / count).sqrt();
    let deviations = mean.abs() / deviation;
    if !deviations.is_finite() || deviations < FEWEST_DEVIATIONS {
        return None;
    }

    let predicted = seen.buffer.found.scalar.spacing().epsilon * deviations.powi(2);
    let scale = largest(seen, |index| seen.expected(index).abs());
    let error = largest(seen, |index| seen.error(index).abs()) / scale;
    let has_that_size = (predicted / LEEWAY..predicted * LEEWAY).contains(&error);
    // Rounding errs to both sides, where a missing term or a wrong count errs to one.
    let is_too_large = |index: usize| seen.found(index).abs() > seen.expected(index).abs();
    let errs_both_ways = seen.sampled().any(is_too_large) && !seen.sampled().all(is_too_large);
    if !has_that_size || error > LARGEST_TELLING_ERROR || !errs_both_ways {
        return None;
    }
    let fact = format!(
        "the errors are as large as rounding is in the squares of {}, whose values are about {} \
         and differ by only about {}",
        input.subject,
        rough(mean),
        rough(deviation)
    );
    let guess = "that is the mark of cancellation, as in a variance from a sum of squares: \
                 subtract the mean before squaring";
    let evidence = seen.full_evidence().loose().less(COST);
    Some(Candidate::new(ID, evidence, fact).guess(guess))
}

/// The largest power of two of which `value` is a multiple.
fn lowest_set_bit(value: f64) -> f64 {
    const FRACTION_BITS: u32 = 52;
    let zeros = value.to_bits().trailing_zeros().min(FRACTION_BITS);
    ScalarType::F64.spacing().outward(value) * f64::from(zeros).exp2()
}

/// Finds values that all lie on one grid, as the differences of much larger numbers do.
fn coarse_grid(seen: &Observations<'_>) -> Option<Candidate> {
    let found = seen.sampled().map(|index| seen.found(index));
    let steps = found.filter(|&value| value != 0.0).map(lowest_set_bit);
    let step = steps.min_by(f64::total_cmp)?;
    let spacing = seen.buffer.found.scalar.spacing();
    let scale = largest(seen, |index| seen.found(index).abs());
    // Whole numbers come from casts and rounding, and the grid of f16 itself from that type.
    let is_grid_of_f16 = step == ScalarType::F16.spacing().outward(scale);
    if step >= 1.0 || is_grid_of_f16 {
        return None;
    }
    let evidence = seen.score_trials(|index| {
        let expected = seen.expected(index);
        let gaps = step / spacing.outward(expected);
        if expected % step == 0.0 {
            return Trial::Missed;
        }
        let is_near = seen.error(index).abs() <= MOST_STEPS * step;
        Trial::of(is_near && gaps >= FEWEST_GAPS_IN_A_STEP, gaps.log2())
    });
    let fact = format!(
        "each is a multiple of 2^{}, so its lower digits are lost",
        step.log2()
    );
    let guess = "that is the mark of cancellation, where the result is a small difference of large \
                 numbers: rearrange the formula";
    Some(Candidate::new(ID, evidence.loose().less(COST), fact).guess(guess))
}
