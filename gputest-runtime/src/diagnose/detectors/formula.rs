//! Errors that depend only on one value at their own index, which clears the indexing.

use crate::check::values::Values;
use crate::diagnose::candidate::{Candidate, Evidence};
use crate::diagnose::observations::{Observations, Trial, median};

const ID: &str = "smooth-error";

/// Through how many wrong values the curve of the error is drawn.
const CURVE_POINTS: usize = 1024;

/// With fewer points than this, a curve is too coarse to predict anything.
const FEWEST_POINTS: usize = 24;

/// A value is on the curve if that comes this many times closer to it than a constant does.
const LEAST_GAIN: f64 = 8.0;

/// Any rule for the values is also a curve, so this costs more bits than the loosest of them.
const COST: f64 = 44.0;

/// What a curve over the expected values costs beyond one over an input, which says more.
const EXPECTED_COST: f64 = 4.0;

/// The argument and the error at one wrong index.
struct Point {
    index: usize,
    argument: f64,
    error: f64,
}

pub(super) fn detect(seen: &Observations<'_>) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for input in seen.bound_inputs() {
        if input.values.len() == seen.len() {
            candidates.extend(curves_over(seen, &input.subject, input.values));
        }
    }
    if let Some(initial) = seen.buffer.initial {
        candidates.extend(curves_over(seen, "the starting value", initial));
    }
    if let Some(judge) = seen.buffer.judge {
        let evidence = score_curve(seen, judge.expected, |_| 1.0).less(EXPECTED_COST);
        let fact = "the error is a smooth function of the expected value";
        let guess = "the right elements are read, but a step of the formula differs from the \
                     reference: check the activation, clamp or conversion at its end";
        candidates.push(Candidate::new(ID, evidence, fact).guess(guess));
    }
    candidates
}

fn curves_over(seen: &Observations<'_>, subject: &str, arguments: Values<'_>) -> [Candidate; 2] {
    let candidate = |evidence: Evidence, measure: &str| {
        let fact = format!("the {measure} is a smooth function of {subject} at the same index");
        let guess = "the right elements are read, but the formula differs from the reference: \
                     check its constants, signs, functions and clamps";
        Candidate::new(ID, evidence, fact).guess(guess)
    };
    let absolute = score_curve(seen, arguments, |_| 1.0);
    // Another input that multiplies the result, as a gate does, drops out of the relative error.
    let relative = score_curve(seen, arguments, |index| seen.expected(index));
    [
        candidate(absolute, "error"),
        candidate(relative.less(1.0), "relative error"),
    ]
}

/// Scores the claim that the error, in multiples of `unit`, is a smooth function of `arguments`.
fn score_curve(
    seen: &Observations<'_>,
    arguments: Values<'_>,
    unit: impl Fn(usize) -> f64,
) -> Evidence {
    let mut curve = Vec::new();
    for index in seen.some_written(CURVE_POINTS) {
        curve.push(Point {
            index,
            argument: arguments.get(index),
            error: seen.error(index) / unit(index),
        });
    }
    // Over sorted arguments, an error that grows with the index would pass for one of the formula.
    let by_index = curve.iter().map(|point| point.argument);
    if curve.len() < FEWEST_POINTS || by_index.clone().is_sorted() || by_index.rev().is_sorted() {
        return Evidence::NONE;
    }
    curve.sort_by(|left, right| left.argument.total_cmp(&right.argument));
    let usual_error = median(curve.iter().map(|point| point.error));
    let usual_found = median(seen.sampled().map(|index| seen.found(index)));

    let evidence = seen.score_trials(|index| {
        let Some(predicted) = interpolate(&curve, index, arguments.get(index)) else {
            return Trial::Skipped;
        };
        let error = seen.error(index);
        let miss = (predicted * unit(index) - error).abs();
        // Errors or results that are all much the same lie on a curve over anything.
        let miss_of_a_constant = error
            .abs()
            .min((error - usual_error * unit(index)).abs())
            .min((seen.found(index) - usual_found).abs());
        let gain = miss_of_a_constant / miss;
        Trial::of(gain >= LEAST_GAIN, gain.log2())
    });
    evidence.loose().less(COST)
}

/// The error at `argument` on the line between its neighbours, leaving out the point of `index`.
fn interpolate(curve: &[Point], index: usize, argument: f64) -> Option<f64> {
    let place = curve.partition_point(|point| point.argument < argument);
    let below = curve[..place].last()?;
    let above = curve[place..].iter().find(|point| point.index != index)?;
    let fraction = (argument - below.argument) / (above.argument - below.argument);
    Some(below.error + fraction * (above.error - below.error))
}
