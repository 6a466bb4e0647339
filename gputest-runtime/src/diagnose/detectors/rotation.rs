//! Pairs and vectors that have the right length and the wrong direction.

use crate::diagnose::candidate::{Candidate, cost_of_choosing};
use crate::diagnose::observations::{Observations, Trial};
use crate::diagnose::planes::Plane;

/// The cost, in bits, of the search. A reordering keeps lengths too, and must stay the better account.
const COST: f64 = 12.0;

/// The most components of a vector that is tried.
const LONGEST_VECTOR: usize = 256;

/// A length is right if it is this many times closer than its components would make it by chance.
const LEAST_GAIN: f64 = 64.0;

/// A way to divide the buffer into vectors.
#[derive(Clone, Copy)]
struct Vectors {
    components: usize,
    /// How far apart the components of one vector lie.
    distance: usize,
}

pub(super) fn detect(seen: &Observations<'_>) -> Vec<Candidate> {
    if !seen.is_float() {
        return Vec::new();
    }
    let mut widths = vec![3];
    widths.extend((1..=LONGEST_VECTOR.ilog2()).map(|bits| 1 << bits));
    if let Some(plane) = Plane::declared(seen.buffer) {
        widths.push(plane.columns);
    }
    // One vector alone has no other whose length it could be told from.
    widths.retain(|&width| {
        width <= LONGEST_VECTOR && width < seen.len() && seen.len().is_multiple_of(width)
    });
    let mut candidates = Vec::new();
    for width in widths {
        let whole = Vectors {
            components: width,
            distance: 1,
        };
        candidates.push(whole.candidate(seen));
        if width > 2 && width.is_multiple_of(2) {
            let across_halves = Vectors {
                components: 2,
                distance: width / 2,
            };
            candidates.push(across_halves.candidate(seen));
        }
    }
    candidates
}

impl Vectors {
    /// How many scalars in a row make whole vectors.
    fn span(self) -> usize {
        self.components * self.distance
    }

    /// The indices of the vector that has `index`.
    fn members(self, index: usize) -> impl Iterator<Item = usize> {
        let first = index - index % self.span() + index % self.distance;
        (first..).step_by(self.distance).take(self.components)
    }

    fn try_length(self, seen: &Observations<'_>, index: usize) -> Trial {
        let mut right_square = 0.0;
        let mut net_change = 0.0;
        let mut largest_change: f64 = 0.0;
        for member in self.members(index) {
            let square = seen.expected(member).powi(2);
            let change = seen.found(member).powi(2) - square;
            right_square += square;
            net_change += change;
            largest_change = largest_change.max(change.abs());
        }
        // Normalised vectors all have one length, and keep it whatever goes wrong before that.
        let neighbour = self.members((index + self.span()) % seen.len());
        let neighbour_square: f64 = neighbour.map(|member| seen.expected(member).powi(2)).sum();
        let by_chance = largest_change.min((neighbour_square - right_square).abs());
        let rounding = right_square * seen.buffer.found.scalar.spacing().epsilon;
        let miss = net_change.abs().max(rounding);
        if by_chance < LEAST_GAIN * rounding {
            return Trial::Skipped;
        }
        let gain = by_chance / miss;
        Trial::of(gain >= LEAST_GAIN, gain.log2())
    }

    fn candidate(self, seen: &Observations<'_>) -> Candidate {
        let evidence = seen.score_trials(|index| self.try_length(seen, index));
        // A vector that is made of such pairs keeps its length too, and says less.
        let evidence = evidence
            .loose()
            .less(COST + cost_of_choosing(self.components));
        let what = match (self.components, self.distance) {
            (2, 1) => "pair of neighbours".to_owned(),
            (2, distance) => format!("pair of elements {distance} apart"),
            (components, _) => format!("vector of {components}"),
        };
        let fact = format!("each {what} has the right length, but points another way");
        let guess = if self.components == 2 {
            "the pairs are rotated by the wrong angle: check its sign, its frequency, and the \
             position that it is taken from"
        } else {
            "a rotation is applied wrongly: check which elements it pairs, its direction, and \
             whether its matrix is transposed"
        };
        Candidate::new("rotated", evidence, fact).guess(guess)
    }
}
