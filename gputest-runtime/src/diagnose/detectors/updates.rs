//! What became of the values that an in-out buffer started with.

use super::arithmetic::{NUMBER_COST, describe_factor, guess_for_factor, signed};
use crate::check::values::Values;
use crate::diagnose::candidate::Candidate;
use crate::diagnose::observations::{Observations, median};

pub(super) fn detect(seen: &Observations<'_>) -> Vec<Candidate> {
    let Some(initial) = seen.buffer.initial else {
        return Vec::new();
    };
    let change = |index: usize| seen.expected(index) - initial.get(index);
    let mut candidates = Vec::new();

    let evidence = seen.score(|index| Some(change(index)));
    let fact = "what the buffer started with is missing";
    let guess = "the kernel overwrites the buffer, where it should add to it";
    candidates.push(Candidate::new("start-missing", evidence, fact).guess(guess));

    let evidence = seen.score(|index| Some(seen.expected(index) + initial.get(index)));
    let fact = "what the buffer started with is added in";
    let guess = "the kernel adds to the buffer, where it should overwrite it";
    candidates.push(Candidate::new("start-added", evidence, fact).guess(guess));

    let evidence = seen.score(|index| Some(seen.expected(index) + change(index)));
    let fact = "the update was applied twice";
    let guess = "two invocations or two dispatches cover each of them: check the loop's step";
    candidates.push(Candidate::new("applied-twice", evidence, fact).guess(guess));

    candidates.extend(scaled_update(seen, initial));
    candidates.extend(scaled_start(seen, initial));
    candidates
}

fn scaled_update(seen: &Observations<'_>, initial: Values<'_>) -> Option<Candidate> {
    let (multiple, evidence) = seen.fit_error(|index| seen.expected(index) - initial.get(index))?;
    // Where the update is a multiple of the result, as over zeros, this is a constant factor.
    let share_at = |index: usize| 1.0 - initial.get(index) / seen.expected(index);
    let usual = median(seen.sampled().map(share_at));
    if seen
        .sampled()
        .all(|index| (share_at(index) / usual - 1.0).abs() < 1e-3)
    {
        return None;
    }
    let factor = 1.0 + multiple;
    let fact = format!(
        "the update is off by a factor of {}",
        describe_factor(factor)
    );
    let candidate = Candidate::new("update-scaled", evidence.less(NUMBER_COST), fact);
    Some(candidate.guess(guess_for_factor(factor)))
}

fn scaled_start(seen: &Observations<'_>, initial: Values<'_>) -> Option<Candidate> {
    let (multiple, evidence) = seen.fit_error(|index| initial.get(index))?;
    let fact = format!("found = expected {} * the starting value", signed(multiple));
    let guess = "the factor on what the buffer started with is missing or wrong";
    // A result that is a multiple of the start fits too, and is better told as a constant factor.
    let evidence = evidence.less(2.0 * NUMBER_COST);
    Some(Candidate::new("start-scaled", evidence, fact).guess(guess))
}
