//! Integers of which only some bits or bytes are wrong.

use std::collections::BTreeSet;

use crate::diagnose::candidate::{Candidate, Evidence, cost_of_choosing};
use crate::diagnose::observations::{Observations, Trial};

/// Fewer right bits than a byte has are more likely a zero point or a stride than an overflow.
const FEWEST_LOW_BITS: u32 = 8;

/// An f32 holds every integer up to this one.
const LARGEST_EXACT_IN_F32: i128 = 1 << 24;

/// How many different values the right fields of a word must have, to show that it is packed.
const FEWEST_FIELD_VALUES: usize = 16;

/// What it is worth, in bits, that each byte of a word is within 1 of the right one.
const NEAR_BYTES_BITS: f64 = 6.0;

pub(super) fn detect(seen: &Observations<'_>) -> Vec<Candidate> {
    if seen.is_float() {
        return Vec::new();
    }
    let mut candidates = Vec::from_iter(through_f32(seen));
    candidates.extend(low_bits(seen));
    candidates.extend(field(seen));
    if seen.buffer.found.scalar.size() == 4 {
        candidates.extend(reordered_bytes(seen));
        candidates.extend(rounded_bytes(seen));
    }
    candidates.push(swapped_nibbles(seen));
    candidates
}

/// The expected integer, exactly, which an f64 could not give for 64 bits.
fn expected(seen: &Observations<'_>, index: usize) -> i128 {
    if let Some(judge) = seen.buffer.judge
        && let Some(integer) = judge.expected.scalar.integer(judge.expected.bits(index))
    {
        return integer;
    }
    // The clamp keeps differences from overflowing.
    seen.expected(index).clamp(-1e30, 1e30).round() as i128
}

fn found(seen: &Observations<'_>, index: usize) -> i128 {
    let found = seen.buffer.found;
    found.scalar.integer(found.bits(index)).unwrap_or_default()
}

/// The bits that the buffer's type has.
fn word_mask(seen: &Observations<'_>) -> u64 {
    u64::MAX >> (64 - 8 * seen.buffer.found.scalar.size())
}

/// Scores a rule that gives the found bits from the expected ones.
fn score_rule(seen: &Observations<'_>, rule: impl Fn(u64) -> u64) -> Evidence {
    seen.score_trials(|index| {
        let predicted = rule(expected(seen, index) as u64) & word_mask(seen);
        let holds = predicted == seen.buffer.found.bits(index);
        Trial::of(holds, f64::log2(2.0 * seen.error(index).abs().max(1.0)))
    })
}

fn reordered_bytes(seen: &Observations<'_>) -> Vec<Candidate> {
    let orders = [
        ([3, 2, 1, 0], "the bytes are in reverse order"),
        ([2, 1, 0, 3], "bytes 0 and 2 are swapped, as in BGRA"),
        ([2, 3, 0, 1], "the two halves of each word are swapped"),
        ([1, 0, 3, 2], "the two bytes of each half are swapped"),
        ([3, 0, 1, 2], "the bytes are rotated up by one, as in ARGB"),
        ([1, 2, 3, 0], "the bytes are rotated down by one"),
    ];
    let mut candidates = Vec::new();
    for (order, fact) in orders {
        let evidence = score_rule(seen, |word| {
            let bytes = word.to_le_bytes();
            u32::from_le_bytes(order.map(|source: usize| bytes[source])).into()
        });
        let evidence = evidence.less(cost_of_choosing(orders.len()));
        let guess = "the parts are packed in another order: WGSL puts the first in the lowest bits";
        candidates.push(Candidate::new("byte-order", evidence, fact).guess(guess));
    }
    candidates
}

fn swapped_nibbles(seen: &Observations<'_>) -> Candidate {
    const LOW_NIBBLES: u64 = 0x0f0f_0f0f_0f0f_0f0f;
    let evidence = score_rule(seen, |word| {
        ((word & LOW_NIBBLES) << 4) | ((word >> 4) & LOW_NIBBLES)
    });
    let fact = "the two nibbles of each byte are swapped";
    Candidate::new("byte-order", evidence.less(2.0), fact)
        .guess("the nibbles are packed in another order: check their shifts")
}

/// Finds packed bytes that were each rounded in another way.
fn rounded_bytes(seen: &Observations<'_>) -> Option<Candidate> {
    // Errors in the lowest byte alone are those of a plain integer.
    if seen.sampled().all(|index| seen.error(index).abs() <= 1.0) {
        return None;
    }
    let evidence = seen.score_trials(|index| {
        let expected = (expected(seen, index) as u32).to_le_bytes();
        let found = (found(seen, index) as u32).to_le_bytes();
        let mut pairs = expected.into_iter().zip(found);
        let are_near = pairs.all(|(right, wrong)| {
            let difference = wrong.wrapping_sub(right).cast_signed();
            difference.unsigned_abs() <= 1
        });
        Trial::of(are_near, NEAR_BYTES_BITS)
    });
    let fact = "no byte of a word is off by more than 1";
    let guess = "the packed values are rounded differently: casts truncate, and `round` takes ties \
                 to even";
    Some(Candidate::new("off-by-one", evidence.loose(), fact).guess(guess))
}

fn through_f32(seen: &Observations<'_>) -> Option<Candidate> {
    let is_large = |index| expected(seen, index).abs() > LARGEST_EXACT_IN_F32;
    if !seen.sampled().any(is_large) {
        return None;
    }
    let evidence = seen.score_trials(|index| {
        let size = expected(seen, index).abs();
        let found = found(seen, index);
        // Somewhat smaller values can have been larger on the way, and rounded more than once.
        let is_near = (found - expected(seen, index)).abs() <= 1 + (size >> 22);
        let holds = size > LARGEST_EXACT_IN_F32 / 16 && is_near && found as f32 as i128 == found;
        // An f32 has zeros where the integer has its lowest bits.
        let zeros = f64::log2(size as f64 / LARGEST_EXACT_IN_F32 as f64);
        Trial::of(holds, 2.0 + zeros.max(0.0))
    });
    let guess = "an f32 holds integers exactly only up to 2^24: keep to integer arithmetic";
    let fact = "rounded to 24 bits, as in an f32";
    Some(Candidate::new("through-f32", evidence, fact).guess(guess))
}

fn low_bits(seen: &Observations<'_>) -> Option<Candidate> {
    let right_bits = |&index: &usize| (expected(seen, index) - found(seen, index)).trailing_zeros();
    let low = seen.written.iter().map(right_bits).min()?;
    if !(FEWEST_LOW_BITS..=64).contains(&low) {
        return None;
    }
    // Bits that are the same in every value would be right whatever went wrong.
    let low_part = |index| expected(seen, index) & ((1 << low) - 1);
    if seen.sampled().all(|index| low_part(index) == 0) {
        return None;
    }
    let evidence = seen.score_trials(|_| Trial::Held(f64::from(low)));
    let fact = format!("the low {low} bits are right, and only higher ones differ");
    let guess = "look for an overflow on the way, a missing mask, or signed and unsigned mixed up \
                 in a shift or a cast";
    Some(Candidate::new("low-bits-right", Evidence::of_all(evidence.bits), fact).guess(guess))
}

/// Finds one wrong field of packed words, while the others vary and are right.
fn field(seen: &Observations<'_>) -> Option<Candidate> {
    let mut differing = 0;
    for &index in &seen.written {
        differing |= (expected(seen, index) ^ found(seen, index)) as u64 & word_mask(seen);
    }
    let others = |index| expected(seen, index) as u64 & word_mask(seen) & !differing;
    let other_values: BTreeSet<u64> = seen.sampled().map(others).collect();
    let is_unbroken =
        differing.count_ones() + differing.trailing_zeros() + differing.leading_zeros() == 64;
    if !is_unbroken || other_values.len() < FEWEST_FIELD_VALUES {
        return None;
    }
    // Small errors also reach higher bits, by carries, but seldom.
    let top_bit = 1 << differing.checked_ilog2()?;
    let reaches_top = |&index: &usize| (expected(seen, index) ^ found(seen, index)) & top_bit != 0;
    if seen.sampled().filter(reaches_top).count() * 4 < seen.sampled().count() {
        return None;
    }
    let bits = cost_of_choosing(other_values.len());
    let evidence = seen.score_trials(|_| Trial::Held(bits)).loose();
    let fact = format!("only the bits {differing:#x} differ");
    let guess = "if those bits are a packed field, check its value, its mask and its shift";
    Some(
        Candidate::new(
            "bit-field",
            Evidence::of_all(evidence.bits).less(10.0),
            fact,
        )
        .guess(guess),
    )
}
