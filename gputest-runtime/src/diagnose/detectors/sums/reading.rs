//! Sums whose terms were read from the wrong places of an input.

use super::model::{Factor, Sum};
use crate::diagnose::candidate::{Candidate, Evidence, cost_of_choosing};
use crate::diagnose::observations::Observations;

/// The cost, in bits, of a misreading that has no number in it.
const SIMPLE_COST: f64 = 3.0;

/// What a wrong stride costs beyond its choice, in bits. A stride can also shift or repeat whole
/// results, and those rules then say the same more simply.
const STRIDE_COST: f64 = 14.0;

/// The usual sizes of the tiles in which an input is loaded.
const TILES: [usize; 7] = [4, 8, 16, 32, 64, 128, 256];

pub(super) fn detect<'a>(seen: &Observations<'_>, sum: &Sum<'a>) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for (position, &factor) in sum.factors.iter().enumerate() {
        let subject = &factor.input.subject;
        let score = |misread: Factor<'a>| {
            let mut wrong_sum = sum.clone();
            wrong_sum.factors[position] = misread;
            score_instead(seen, sum, &wrong_sum)
        };
        if sum.is_batched(seen.len()) {
            let mut misread = factor;
            misread.batch_stride = 0;
            let fact = format!("each is what comes of reading only the first batch of {subject}");
            let candidate = Candidate::new("operand-batch", score(misread).less(SIMPLE_COST), fact);
            candidates.push(candidate.guess("the index into that input lacks the batch's offset"));
        }
        for tile in TILES.into_iter().filter(|&tile| tile < sum.len) {
            let mut misread = factor;
            misread.wrap = tile;
            let evidence = score(misread).less(SIMPLE_COST + cost_of_choosing(TILES.len()));
            let fact = format!(
                "each is what comes of reading the first {tile} terms of {subject} over and over"
            );
            let guess = "the index into that input lacks the offset of the tile";
            candidates.push(Candidate::new("operand-tile", evidence, fact).guess(guess));
        }
        if factor.lines == 1 {
            continue;
        }
        let evidence = score(factor.transposed(sum.len)).less(SIMPLE_COST);
        let fact = format!("each is what comes of reading {subject} transposed");
        let guess = "rows and columns are swapped in the index into that input";
        candidates.push(Candidate::new("operand-transposed", evidence, fact).guess(guess));

        let right = factor.line_stride.max(factor.term_stride);
        let strides = likely_strides(sum, right);
        for &stride in &strides {
            let mut misread = factor;
            if factor.term_stride == 1 {
                misread.line_stride = stride;
            } else {
                misread.term_stride = stride;
            }
            let evidence = score(misread).less(STRIDE_COST + cost_of_choosing(strides.len()));
            let fact = format!(
                "each is what comes of reading {subject} with a stride of {stride} in place of {right}"
            );
            let guess = "check the stride in the index into that input: it uses another extent";
            candidates.push(Candidate::new("operand-stride", evidence, fact).guess(guess));
        }
    }
    candidates.extend(swapped(seen, sum));
    candidates
}

/// The strides that are mistaken for `right`: the other extents, its neighbours, and paddings of it.
fn likely_strides(sum: &Sum<'_>, right: usize) -> Vec<usize> {
    let mut strides = vec![sum.len, 0, 1, right - 1, right + 1];
    strides.extend(sum.factors.iter().map(|factor| factor.lines));
    for unit in [4, 8, 16, 32, 64, 256] {
        strides.extend([unit, right.next_multiple_of(unit)]);
    }
    strides.sort_unstable();
    strides.dedup();
    strides.retain(|&stride| stride != right);
    strides
}

fn swapped(seen: &Observations<'_>, sum: &Sum<'_>) -> Option<Candidate> {
    let [left, right] = sum.factors[..] else {
        return None;
    };
    let mut wrong_sum = sum.clone();
    wrong_sum.factors[0].input = right.input;
    wrong_sum.factors[1].input = left.input;
    let evidence = score_instead(seen, sum, &wrong_sum).less(SIMPLE_COST);
    let fact = format!(
        "each is what comes of swapping {} and {}",
        left.input.subject, right.input.subject
    );
    let guess = "check the order of the bindings, and which of them the kernel reads for what";
    Some(Candidate::new("operands-swapped", evidence, fact).guess(guess))
}

/// Scores the claim that each result has `wrong_sum` in it where it should have `sum`.
fn score_instead(seen: &Observations<'_>, sum: &Sum<'_>, wrong_sum: &Sum<'_>) -> Evidence {
    seen.score(|index| {
        let total = wrong_sum.total(index);
        // Many wrong readings give 0, by going past the end, so that tells none of them.
        if total == 0.0 {
            return None;
        }
        Some(seen.expected(index) - sum.total(index) + total)
    })
}
