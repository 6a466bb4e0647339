//! Wrong values that are close to the right ones.
//!
//! The size of an error fits many causes. So a guess needs the mark that rounding leaves on the
//! found values themselves: low bits that are all zero.

use crate::check::scalar_type::ScalarType;
use crate::check::text::rough;
use crate::diagnose::candidate::{Candidate, Evidence};
use crate::diagnose::observations::{Observations, Trial};

/// How many steps of the coarser precision an error may be, after several roundings.
pub(super) const MOST_STEPS: f64 = 32.0;

/// An error of up to this many ULP is told as such.
const FEW_ULPS: f64 = 16.0;

/// Values that agree in fewer bits than this are not called close.
const FEWEST_BITS_RIGHT: f64 = 10.0;

pub(super) fn detect(seen: &Observations<'_>) -> Vec<Candidate> {
    if !seen.is_float() || !seen.sampled().all(|index| seen.error(index).is_finite()) {
        return Vec::new();
    }
    let mut candidates = Vec::from_iter(size_of_errors(seen));
    for short in [ScalarType::Bf16, ScalarType::F16, ScalarType::F32] {
        if short.size() < seen.buffer.found.scalar.size() {
            candidates.push(short_type(seen, short));
        }
    }
    candidates
}

/// The largest `size` of any sampled index.
pub(super) fn largest(seen: &Observations<'_>, size: impl Fn(usize) -> f64) -> f64 {
    seen.sampled().map(size).fold(0.0, f64::max)
}

fn short_type(seen: &Observations<'_>, short: ScalarType) -> Candidate {
    let fits = |value: f64| short.value(short.nearest(value)) == value;
    let own_epsilon = seen.buffer.found.scalar.spacing().epsilon;
    let zero_bits = f64::log2(short.spacing().epsilon / own_epsilon);
    let scale = largest(seen, |index| seen.expected(index).abs());
    let step = short.spacing().outward(scale);
    let evidence = seen.score_trials(|index| {
        let found = seen.found(index);
        if fits(seen.expected(index)) || found == 0.0 {
            return Trial::Skipped;
        }
        let is_near = seen.error(index).abs() <= MOST_STEPS * step;
        Trial::of(fits(found) && is_near, zero_bits)
    });
    let fact = format!("each has only the precision of {}", short.name());
    let guess = "an intermediate value or an accumulator has that type: keep it in a wider one";
    Candidate::new("short-type", evidence.loose(), fact).guess(guess)
}

fn size_of_errors(seen: &Observations<'_>) -> Option<Candidate> {
    let spacing = seen.buffer.found.scalar.spacing();
    let mut ulps: f64 = 0.0;
    let mut relative: f64 = 0.0;
    for &index in &seen.written {
        let expected = seen.expected(index);
        let error = seen.error(index).abs();
        ulps = ulps.max(error / spacing.outward(expected));
        relative = relative.max(error / expected.abs());
        if !error.is_finite() || (ulps > FEW_ULPS && relative > (-FEWEST_BITS_RIGHT).exp2()) {
            return None;
        }
    }
    let fact = if ulps <= FEW_ULPS {
        format!("none is more than {} ULP off", rough(ulps))
    } else {
        let bits_right = (-relative.log2()).floor();
        format!("close, but right to only {bits_right} bits")
    };
    Some(Candidate::new("close", Evidence::BARELY_ENOUGH, fact))
}
