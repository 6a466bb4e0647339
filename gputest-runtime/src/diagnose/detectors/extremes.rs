//! Results that should be the position of the largest or the smallest value of each row.

use crate::diagnose::Input;
use crate::diagnose::candidate::{Candidate, cost_of_choosing};
use crate::diagnose::observations::{Observations, Trial};

/// An input with one row for each result.
struct Rows<'a> {
    input: &'a Input<'a>,
    len: usize,
}

impl Rows<'_> {
    /// The value at `position` in a row, if that is a position.
    fn get(&self, row: usize, position: f64) -> Option<f64> {
        if !(0.0..self.len as f64).contains(&position) {
            return None;
        }
        Some(self.input.values.get(row * self.len + position as usize))
    }

    /// Whether `position` has the largest value of a row, once all are multiplied by `sign`.
    fn peaks_at(&self, row: usize, position: f64, sign: f64) -> bool {
        let Some(peak) = self.get(row, position) else {
            return false;
        };
        let mut places = row * self.len..(row + 1) * self.len;
        !places.any(|place| sign * self.input.values.get(place) > sign * peak)
    }
}

pub(super) fn detect(seen: &Observations<'_>) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    if seen.is_float() {
        return candidates;
    }
    for &input in &seen.inputs {
        let len = input.values.len() / seen.len();
        if len < 2 || len * seen.len() != input.values.len() {
            continue;
        }
        let rows = Rows { input, len };
        for (sign, extreme) in [(1.0, "largest"), (-1.0, "smallest")] {
            let is_expected = |row: usize| rows.peaks_at(row, seen.expected(row), sign);
            if seen.sampled().all(is_expected) {
                candidates.push(explain(seen, &rows, extreme));
            }
        }
    }
    candidates
}

fn explain(seen: &Observations<'_>, rows: &Rows<'_>, extreme: &str) -> Candidate {
    let subject = &rows.input.subject;
    // Both the expected and the found position would hit a peak by chance once in a row's length.
    let bits = 2.0 * cost_of_choosing(rows.len);
    let evidence = seen.score_trials(|_| Trial::Held(bits));
    let is_tie = |row: usize| rows.get(row, seen.found(row)) == rows.get(row, seen.expected(row));
    if seen.sampled().all(is_tie) {
        let fact = format!("each points at another value of {subject} that ties for the {extreme}");
        let guess = "ties are broken differently: check `>` against `>=`, and compare the indices \
                     where partial results are equal";
        return Candidate::new("tie", evidence, fact).guess(guess);
    }
    let fact = format!(
        "each should point at the {extreme} of {} values of {subject}, and does not",
        rows.len
    );
    let guess = "the search misses some values, or loses the index: check its starting value, its \
                 bounds, and how partial results are combined";
    Candidate::new("extreme-missed", evidence.loose().loose(), fact).guess(guess)
}
