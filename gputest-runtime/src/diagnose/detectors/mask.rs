//! A mask whose edge is misplaced, in results that are normalised afterwards.
//!
//! One entry too many or too few then spoils its whole row, so the wrong places do not show the mask.

use crate::diagnose::candidate::{Candidate, Evidence, cost_of_choosing};
use crate::diagnose::observations::Observations;
use crate::diagnose::planes::Plane;

/// Fewer elements than this lie on one diagonal by chance.
const FEWEST_ON_DIAGONAL: usize = 4;

pub(super) fn detect(seen: &Observations<'_>) -> Vec<Candidate> {
    let mut misplaced = Vec::new();
    for &index in &seen.written {
        if (seen.expected(index) == 0.0) != (seen.found(index) == 0.0) {
            misplaced.push(index);
        }
    }
    // If nothing else is wrong, the places tell it.
    if misplaced.len() < FEWEST_ON_DIAGONAL || misplaced.len() == seen.written.len() {
        return Vec::new();
    }
    let planes = seen.planes.iter();
    planes
        .filter_map(|&plane| on_one_diagonal(seen, plane, &misplaced))
        .collect()
}

fn on_one_diagonal(
    seen: &Observations<'_>,
    plane: Plane,
    misplaced: &[usize],
) -> Option<Candidate> {
    let diagonal_of = |index: usize| {
        let element = index / seen.buffer.layout.lanes;
        let row = element / plane.columns % plane.rows;
        (element % plane.columns).cast_signed() - row.cast_signed()
    };
    let diagonal = diagonal_of(misplaced[0]);
    if misplaced
        .iter()
        .any(|&index| diagonal_of(index) != diagonal)
    {
        return None;
    }
    let bits = (misplaced.len() - 1) as f64 * cost_of_choosing(plane.columns);
    let evidence = Evidence::of_all(bits.min(seen.full_evidence().bits)).less(plane.cost);
    let mistake = if seen.found(misplaced[0]) == 0.0 {
        "are 0 and should not be"
    } else {
        "should be 0 and are not"
    };
    let fact = format!(
        "the elements where column - row = {diagonal} {mistake}{}",
        plane.assumption()
    );
    let guess = "the edge of a mask is off: check the comparison of row and column, and `<` \
                 against `<=`";
    Some(Candidate::new("mask-edge", evidence, fact).guess(guess))
}
