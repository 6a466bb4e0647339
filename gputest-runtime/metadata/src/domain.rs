//! The whole numbers that a parameter may take under `fuzz`.

use serde::{Deserialize, Serialize};

/// A set of whole numbers that is never empty. They are counted from the least, which has the index 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Domain {
    /// These, in rising order.
    List(Vec<u64>),
    /// Evenly spaced numbers.
    Steps {
        /// The least.
        first: u64,
        /// The distance from one to the next, which is not 0.
        step: u64,
        /// How many there are.
        count: u64,
    },
}

impl Domain {
    /// How many numbers it has.
    pub fn count(&self) -> u64 {
        match self {
            Self::List(values) => values.len() as u64,
            Self::Steps { count, .. } => *count,
        }
    }

    /// The number at `index`, or the greatest if there is none.
    pub fn at(&self, index: u64) -> u64 {
        let index = index.min(self.count() - 1);
        match self {
            Self::List(values) => values[index as usize],
            Self::Steps { first, step, .. } => first.saturating_add(step.saturating_mul(index)),
        }
    }

    /// How many of its numbers are below `value`. That is the index of the first that is not.
    pub fn count_below(&self, value: u64) -> u64 {
        match self {
            Self::List(values) => values.partition_point(|&known| known < value) as u64,
            Self::Steps { first, step, count } => {
                value.saturating_sub(*first).div_ceil(*step).min(*count)
            }
        }
    }

    /// Its least number from `value` on, or its greatest if there is none.
    pub fn at_least(&self, value: u64) -> u64 {
        self.at(self.count_below(value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_are_counted_as_their_list_is() {
        let steps = Domain::Steps {
            first: 3,
            step: 4,
            count: 3,
        };
        let list = Domain::List(vec![3, 7, 11]);
        for value in 0..15 {
            assert_eq!(steps.count_below(value), list.count_below(value));
            assert_eq!(steps.at(value), list.at(value));
        }
        assert_eq!(
            [0, 3, 4, 99].map(|value| steps.at_least(value)),
            [3, 3, 7, 11]
        );
    }
}
