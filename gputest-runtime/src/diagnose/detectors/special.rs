//! NaN, infinity, zero and other values that many wrong elements share.

use crate::check::text::{exact, rough};
use crate::diagnose::candidate::{Candidate, Evidence};
use crate::diagnose::observations::Observations;

const NAN: &str = "NaN comes from inf/inf or inf - inf, as after `exp` overflows; from 0/0, as \
                   after it underflows; or from `sqrt`, `log` or `pow` of a negative number";
const INFINITY: &str =
    "a value overflowed, which in f16 happens past 65504, or was divided by zero";

/// Fewer wrong values than this are alike by chance.
const FEWEST_ALIKE: usize = 3;

pub(super) fn detect(seen: &Observations<'_>) -> Vec<Candidate> {
    // A shared value names a symptom, so a rule that shows how it came about should win.
    let evidence = seen.full_evidence().loose();
    let mut candidates = Vec::from_iter(not_finite(seen, evidence));
    if seen.all(|_, found| found == 0.0) {
        candidates.push(zeros(seen, evidence));
    } else {
        candidates.extend(one_value(seen, evidence));
    }
    candidates
}

fn not_finite(seen: &Observations<'_>, evidence: Evidence) -> Option<Candidate> {
    if !seen.is_float() {
        return None;
    }
    if seen.all(|expected, _| expected.is_nan()) {
        let fact = "NaN is expected of each, and was lost";
        let guess = "`min`, `max`, `clamp` and comparisons drop NaN, and WGSL lets a compiler \
                     assume that there is none: test for it by the bits";
        return Some(Candidate::new("nan-lost", evidence, fact).guess(guess));
    }
    let mut nans = 0;
    let mut infinities = 0;
    for &index in &seen.written {
        let found = seen.found(index);
        nans += usize::from(found.is_nan());
        infinities += usize::from(found.is_infinite());
    }
    let count = seen.written.len();
    let fact = match (nans, infinities) {
        (0, 0) => return None,
        _ if nans == count => "all NaN".to_owned(),
        _ if infinities == count => "all infinite".to_owned(),
        (0, _) => format!("{infinities} of them infinite"),
        (_, 0) => format!("{nans} of them NaN"),
        _ => format!("{nans} of them NaN, and {infinities} infinite"),
    };
    let id = if infinities == 0 { "nan" } else { "infinite" };
    let guess = if infinities == 0 { NAN } else { INFINITY };
    // What is divided by an infinity becomes zero, so zeros belong to the same overflow.
    if seen.all(|_, found| !found.is_finite() || found == 0.0) {
        return Some(Candidate::new(id, evidence, fact).guess(guess));
    }
    Some(Candidate::new(id, Evidence::BARELY_ENOUGH, fact))
}

fn zeros(seen: &Observations<'_>, evidence: Evidence) -> Candidate {
    let least_normal = seen.buffer.found.scalar.spacing().least_normal();
    if seen.all(|expected, _| expected == 0.0) {
        return Candidate::new("zero-sign", evidence, "zeros of the wrong sign")
            .guess("WGSL does not promise the sign of a zero");
    }
    if seen.is_float() && seen.all(|expected, _| expected.abs() < least_normal) {
        return Candidate::new("flushed", evidence, "subnormals flushed to zero")
            .guess("WGSL allows a device to flush subnormals, and so does `Tolerance::flushing`");
    }
    let are_many = seen.written.len() >= FEWEST_ALIKE;
    let has_negative_result = (0..seen.len()).any(|index| seen.found(index) < 0.0);
    if are_many && seen.all(|expected, _| expected < 0.0) && !has_negative_result {
        let fact = "all zero, where each should be negative";
        let guess = "no result gets below 0: look for a maximum that starts at 0 or is padded \
                     with it, a clamp, or an unsigned type";
        return Candidate::new("clamped", evidence, fact).guess(guess);
    }
    let guess = "a factor or a loop's count is 0: check integer divisions, the fields of \
                 uniforms, and which buffer the kernel reads";
    let is_whole_buffer = seen.written.len() == seen.len();
    Candidate::new("zero", evidence, "all zero").guess_if(are_many && is_whole_buffer, guess)
}

fn one_value(seen: &Observations<'_>, evidence: Evidence) -> Option<Candidate> {
    let first = seen.written[0];
    let value = seen.found(first);
    let should_differ = !seen.all(|expected, _| expected == seen.expected(first));
    if seen.written.len() < FEWEST_ALIKE || !should_differ || !value.is_finite() {
        return None;
    }
    let limit = value.abs();
    let is_cut_off = seen.all(|expected, found| found.abs() == limit && expected / found > 1.0);
    // With no smaller value that is right, this is a count in which each update hid the others.
    if is_cut_off && seen.written.len() == seen.len() && seen.all(|_, found| found > 0.0) {
        let fact = format!("all are too low, and the same value, {}", rough(value));
        let guess = "contributions are lost: they are skipped, or overwritten in a race";
        let candidate = Candidate::new("same-value", evidence, fact);
        return Some(candidate.guess_if(seen.shares_memory(), guess));
    }
    if is_cut_off && (0..seen.len()).all(|index| seen.found(index).abs() <= limit) {
        let fact = format!("saturated at a magnitude of {}", rough(limit));
        let guess = "look for a clamp, or for a conversion to a type that is too small";
        return Some(Candidate::new("clamped", evidence, fact).guess(guess));
    }
    if !seen.all(|_, found| found == value) {
        return None;
    }
    let found = seen.buffer.found;
    let fact = format!(
        "all are the same value, {}",
        exact(found.scalar, found.bits(first))
    );
    Some(Candidate::new("same-value", evidence, fact))
}
