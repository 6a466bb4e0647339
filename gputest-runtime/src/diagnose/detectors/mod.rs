//! The detectors. Each tries explanations of one kind, and returns them with their evidence.
//!
//! A detector does not decide what is shown, so it may return candidates that do not fit. To add
//! one, write its file, give it a row in [`DETECTORS`], and list its ids in docs/reports.md.

mod arithmetic;
mod bits;
mod cancellation;
mod counts;
mod dispatch;
mod extremes;
mod formula;
mod lines;
mod lookup;
mod mask;
mod moved;
mod operands;
mod place;
mod precision;
mod reordered;
mod rotation;
mod special;
mod sums;
mod unwritten;
mod updates;
mod weights;

use super::candidate::{Candidate, Topic};
use super::observations::Observations;

/// What a detector needs of a failure to have anything to say.
#[derive(Clone, Copy)]
enum Needs {
    /// Only the places of the wrong elements.
    Places,
    /// Elements that still hold what they started with.
    Untouched,
    /// Wrong values that a kernel wrote, which may be the words of a struct.
    Words,
    /// Wrong values that a kernel wrote, and that are numbers.
    Numbers,
}

type Detector = fn(&Observations<'_>) -> Vec<Candidate>;

/// Every detector. Their order decides nothing but ties.
const DETECTORS: &[(Topic, Needs, Detector)] = &[
    (Topic::Unwritten, Needs::Untouched, unwritten::count),
    (Topic::Value, Needs::Words, unwritten::computed_from_poison),
    (Topic::Value, Needs::Words, special::detect),
    (Topic::Value, Needs::Words, moved::detect),
    (Topic::Value, Needs::Words, reordered::detect),
    (Topic::Value, Needs::Numbers, sums::detect),
    (Topic::Value, Needs::Numbers, bits::detect),
    (Topic::Value, Needs::Numbers, arithmetic::detect),
    (Topic::Value, Needs::Numbers, updates::detect),
    (Topic::Value, Needs::Numbers, operands::detect),
    (Topic::Value, Needs::Numbers, lines::detect),
    (Topic::Value, Needs::Numbers, weights::detect),
    (Topic::Value, Needs::Numbers, formula::detect),
    (Topic::Value, Needs::Numbers, precision::detect),
    (Topic::Value, Needs::Numbers, cancellation::detect),
    (Topic::Value, Needs::Numbers, rotation::detect),
    (Topic::Value, Needs::Numbers, mask::detect),
    (Topic::Value, Needs::Numbers, extremes::detect),
    (Topic::Value, Needs::Numbers, counts::detect),
    (Topic::Place, Needs::Untouched, dispatch::detect),
    (Topic::Place, Needs::Untouched, unwritten::skipped_value),
    (Topic::Place, Needs::Places, place::detect),
];

/// The candidates of all detectors.
pub(super) fn run_all(seen: &Observations<'_>) -> Vec<(Topic, Candidate)> {
    let mut candidates = Vec::new();
    for &(topic, needs, detect) in DETECTORS {
        let applies = match needs {
            Needs::Places => true,
            Needs::Untouched => !seen.untouched.is_empty(),
            Needs::Words => !seen.written.is_empty(),
            Needs::Numbers => !seen.written.is_empty() && !seen.buffer.layout.opaque,
        };
        if !applies {
            continue;
        }
        for candidate in detect(seen) {
            candidates.push((topic, candidate));
        }
    }
    candidates
}
