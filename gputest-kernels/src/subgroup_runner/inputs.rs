//! Inputs on which a wrong lane shows.

use std::collections::HashSet;

use gputest_runtime::prelude::*;
use strum::VariantArray;

use super::component::ComponentType;
use crate::param::word;

/// Random components from the type's whole range, no two alike.
pub fn distinct(scalar: ComponentType, count: usize, rng: &mut Rng) -> Vec<u64> {
    let mut seen = HashSet::new();
    let mut components = Vec::with_capacity(count);
    while components.len() < count {
        let component = scalar.random(rng);
        if seen.insert(component) {
            components.push(component);
        }
    }
    components
}

/// For which lanes a predicate holds.
#[derive(Clone, Copy, Debug, Param, VariantArray)]
pub enum Votes {
    None,
    One,
    Some,
    AllButOne,
    All,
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

    /// A component for each lane, which is 0 for false. A true
    /// integer has a single bit, which a narrowing conversion may lose.
    pub fn column(self, scalar: ComponentType, count: usize, rng: &mut Rng) -> Vec<u64> {
        let mut components = Vec::with_capacity(count);
        for flag in self.flags(count, rng) {
            let component = if !flag {
                0
            } else if scalar.is_float() {
                scalar.random(rng)
            } else {
                scalar.decode(1 << rng.below(scalar.bits() as usize))
            };
            components.push(component);
        }
        components
    }
}
