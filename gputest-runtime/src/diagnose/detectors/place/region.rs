//! A part of a buffer that holds all its wrong elements, and how unlikely that is by chance.

use std::f64::consts::{LN_2, TAU};

use crate::diagnose::candidate::{Candidate, Evidence};
use crate::diagnose::observations::Observations;

/// A region of which a smaller share is wrong does not describe where the wrong elements lie.
const LEAST_SHARE_FOR_FACT: f64 = 0.25;

/// A cause that belongs to a region would spoil at least this share of it.
const LEAST_SHARE_FOR_GUESS: f64 = 0.6;

/// What a region gains, in bits, if nothing in it was written. Wrong values can come of the data
/// and so fall anywhere, but stores are skipped by a rule on the index.
const UNWRITTEN_BITS: f64 = 4.0;

/// The id of the regions that only describe, and suggest no cause.
pub(super) const RANGE: &str = "range";

pub(super) const TAIL: &str = "what is left after the last whole workgroup, tile or vector is not \
                               handled: round the count up, and guard the end";
pub(super) const EDGE: &str = "the edge is handled differently from the reference: a bound is off \
                               by one, or a neighbour past the edge is read, clamped or padded wrongly";
pub(super) const HALO: &str = "a neighbour that belongs to another workgroup is missed: check the \
                               halo of the tile, and the barrier after it is loaded";

/// Part of an axis or of a buffer.
#[derive(Clone)]
pub(super) struct Region {
    pub id: &'static str,
    /// How many positions of its axis, or scalars of its buffer, it has.
    pub size: usize,
    /// What it costs, in bits, to pick it among the regions like it.
    pub cost: f64,
    pub fact: String,
    pub guess: Option<&'static str>,
}

impl Region {
    pub fn new(id: &'static str, size: usize, cost: f64, fact: impl Into<String>) -> Self {
        Self {
            id,
            size,
            cost,
            fact: fact.into(),
            guess: None,
        }
    }

    /// Adds a guess at the cause.
    pub fn guess(self, guess: &'static str) -> Self {
        self.guess_if(true, guess)
    }

    /// Adds a guess at the cause, if that agrees with what else is known.
    pub fn guess_if(mut self, agrees: bool, guess: &'static str) -> Self {
        if agrees {
            self.guess = Some(guess);
        }
        self
    }

    /// The odds, in bits, against wrong scalars at random places all lying in it, less its cost.
    pub fn bits(&self, seen: &Observations<'_>) -> f64 {
        let wrong = seen.buffer.wrong.len();
        let ways = |among: usize| ln_factorial(among) - ln_factorial(among.saturating_sub(wrong));
        (ways(seen.len()) - ways(self.size)) / LN_2 - self.cost
    }

    /// Scores a region of the whole buffer.
    pub fn into_candidate(self, seen: &Observations<'_>) -> Option<Candidate> {
        let wrong = seen.buffer.wrong.len();
        let share_wrong = wrong as f64 / self.size as f64;
        if share_wrong < LEAST_SHARE_FOR_FACT {
            return None;
        }
        let mut bits = self.bits(seen);
        if seen.untouched.len() == wrong {
            bits += UNWRITTEN_BITS;
        }
        let mut candidate = Candidate::new(self.id, Evidence::of_all(bits), self.fact);
        if share_wrong >= LEAST_SHARE_FOR_GUESS {
            candidate.guess = self.guess;
        }
        Some(candidate)
    }
}

/// The natural logarithm of `count!`, by Stirling's series.
fn ln_factorial(count: usize) -> f64 {
    if count == 0 {
        return 0.0;
    }
    let n = count as f64;
    n * n.ln() - n + (TAU * n).ln() / 2.0 + 1.0 / (12.0 * n)
}
