//! Inputs on which a wrong lane shows.

use std::collections::HashSet;

use gputest_runtime::prelude::*;

use super::scalar::Scalar;
use crate::param::{listed, word};

/// Random components from the type's whole range, no two alike.
pub fn distinct(scalar: Scalar, count: usize, rng: &mut Rng) -> Vec<u64> {
    let mut seen = HashSet::new();
    let drawn = std::iter::repeat_with(|| scalar.random(rng));
    drawn
        .filter(|&component| seen.insert(component))
        .take(count)
        .collect()
}

listed! {
    /// For which lanes a predicate holds.
    #[derive(Clone, Copy, Debug, Param)]
    pub enum Votes {
        None,
        One,
        Some,
        AllButOne,
        All,
    }
}

impl Votes {
    pub fn label(self) -> String {
        format!("true for {}", word(&self).replace('_', " "))
    }

    pub fn flags(self, count: usize, rng: &mut Rng) -> Vec<bool> {
        let odd_one = rng.below(count.max(1));
        let holds = |at| match self {
            Self::None => false,
            Self::One => at == odd_one,
            Self::Some => rng.below(2) == 0,
            Self::AllButOne => at != odd_one,
            Self::All => true,
        };
        (0..count).map(holds).collect()
    }

    /// 0 for false. A true integer has a single bit, which a narrowing conversion may lose.
    pub fn column(self, scalar: Scalar, count: usize, rng: &mut Rng) -> Vec<u64> {
        let flags = self.flags(count, rng).into_iter();
        let component = |flag| match flag {
            false => 0,
            true if scalar.is_float() => scalar.random(rng),
            true => scalar.decode(1 << rng.below(scalar.bits() as usize)),
        };
        flags.map(component).collect()
    }
}
