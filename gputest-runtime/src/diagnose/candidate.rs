//! What a detector returns, and the one scale on which all detectors are scored.

/// By how many bits a pattern must beat chance, and every rival, for its guess to be shown.
pub(super) const THRESHOLD_BITS: f64 = 8.0;

/// The question that a pattern answers. Only answers to the same question are rivals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Topic {
    /// Which of the wrong elements were never written.
    Unwritten,
    /// What the others hold.
    Value,
    /// Where the wrong elements lie.
    Place,
}

/// How strongly the values speak for a pattern.
#[derive(Clone, Copy, Debug)]
pub(super) struct Evidence {
    /// The base-2 logarithm of the odds against chance, less what the search for it cost.
    pub bits: f64,
    /// On how many wrong values it was tried, or 0 if it was shown of them all.
    pub tried: usize,
    /// For how many of those it held.
    pub held: usize,
}

impl Evidence {
    /// The evidence for a pattern that does not fit.
    pub const NONE: Self = Self::of_all(0.0);

    /// The evidence for what was counted or deduced, where chance has no part.
    pub const CERTAIN: Self = Self::of_all(1e15);

    /// The evidence for a description that is worth showing only if nothing says more.
    pub const BARELY_ENOUGH: Self = Self::of_all(THRESHOLD_BITS);

    /// The evidence for a pattern that holds for every wrong value.
    pub const fn of_all(bits: f64) -> Self {
        Self {
            bits,
            tried: 0,
            held: 0,
        }
    }

    /// Pays for a search. To pick one of `n` patterns that are equally likely costs `log2(n)` bits.
    pub fn less(self, cost: f64) -> Self {
        Self {
            bits: self.bits - cost,
            ..self
        }
    }

    /// Halves the evidence for a pattern that takes something from the found values anew for each
    /// value or row. It then loses to any rule that predicts them outright.
    pub fn loose(self) -> Self {
        Self {
            bits: self.bits / 2.0,
            ..self
        }
    }

    /// The share of the values tried for which the pattern held.
    pub fn share_held(self) -> f64 {
        if self.tried == 0 {
            return 1.0;
        }
        self.held as f64 / self.tried as f64
    }
}

/// One explanation of the wrong values, before it is ranked.
#[derive(Clone, Debug)]
pub(super) struct Candidate {
    /// The name of the pattern in records, which docs/reports.md lists.
    pub id: &'static str,
    pub evidence: Evidence,
    /// What is true of the wrong values.
    pub fact: String,
    /// What that is a sign of.
    pub guess: Option<&'static str>,
}

impl Candidate {
    pub fn new(id: &'static str, evidence: Evidence, fact: impl Into<String>) -> Self {
        Self {
            id,
            evidence,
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
}

/// What it costs, in bits, to pick one of `count` choices.
pub(super) fn cost_of_choosing(count: usize) -> f64 {
    (count.max(1) as f64).log2()
}
