//! Elements that no kernel wrote, and values that were made from them.

use crate::check::scalar_type::ScalarType;
use crate::check::text::rough;
use crate::diagnose::candidate::{Candidate, Evidence};
use crate::diagnose::observations::Observations;

/// Fewer skipped elements than this share a value by chance, unless that is zero.
const FEWEST_ALIKE: usize = 3;

/// Says how many of the wrong elements still hold what they started with.
pub(super) fn count(seen: &Observations<'_>) -> Vec<Candidate> {
    let (id, state) = match seen.buffer.initial {
        Some(_) => ("left-unchanged", "left unchanged"),
        None => ("never-written", "never written"),
    };
    let count = seen.untouched.len();
    let fact = if count == seen.buffer.wrong.len() {
        state.to_owned()
    } else {
        format!("{count} of them {state}")
    };
    // A kernel can also store what was there before, and does so in many a wrong sort or count.
    let is_telling = match seen.buffer.initial {
        Some(_) => count == seen.buffer.wrong.len(),
        None => count * 2 >= seen.buffer.wrong.len(),
    };
    let guess = "no store reaches those elements: check the index of the store, and the guards and \
                 the loop around it";
    vec![Candidate::new(id, Evidence::CERTAIN, fact).guess_if(is_telling, guess)]
}

/// Finds that just those elements were skipped that should get one particular value.
pub(super) fn skipped_value(seen: &Observations<'_>) -> Vec<Candidate> {
    let untouched = &seen.untouched;
    let value = seen.expected(untouched[0]);
    let should_be_value = |index: &usize| seen.expected(*index) == value;
    let is_telling =
        untouched.len() < seen.len() && (value == 0.0 || untouched.len() >= FEWEST_ALIKE);
    if !is_telling
        || !untouched.iter().all(should_be_value)
        || (0..seen.len()).filter(should_be_value).count() != untouched.len()
    {
        return Vec::new();
    }
    let fact = format!(
        "those are exactly the elements that should be {}",
        rough(value)
    );
    let guess = "the store is skipped in that case: store in every branch, or use `gpu.in_out` if \
                 callers clear the buffer";
    vec![Candidate::new("skipped-value", Evidence::CERTAIN, fact).guess(guess)]
}

/// Finds values that carry the mark of the poison that they were computed from.
pub(super) fn computed_from_poison(seen: &Observations<'_>) -> Vec<Candidate> {
    let Some(poison) = seen.buffer.poison else {
        return Vec::new();
    };
    let mut written = seen.written.iter();
    if !written.all(|&index| is_marked(seen, index, poison)) {
        return Vec::new();
    }
    let fact = "computed from poison: from an output or scratch buffer that had not been written";
    let guess = "outputs and scratch buffers do not start as zeros: write each element before it \
                 is read or added to";
    vec![Candidate::new("from-poison", Evidence::CERTAIN, fact).guess(guess)]
}

fn is_marked(seen: &Observations<'_>, index: usize, poison: u64) -> bool {
    let scalar = seen.buffer.found.scalar;
    let bits = seen.buffer.found.bits(index);
    if scalar.is_float() {
        // Arithmetic may keep a NaN's payload, and sets the first bit of it.
        let payload = (0.5 / scalar.spacing().epsilon) as u64 - 1;
        // bf16 has too few bits to tell poison from the NaNs that devices make.
        return scalar != ScalarType::Bf16
            && seen.found(index).is_nan()
            && bits & payload == poison & payload;
    }
    let all_bits = u64::MAX >> (64 - 8 * scalar.size());
    let added = bits.wrapping_sub(poison) & all_bits;
    let judge = seen.buffer.judge;
    scalar.size() > 1 && judge.is_some_and(|judge| judge.accepts(index, added))
}
