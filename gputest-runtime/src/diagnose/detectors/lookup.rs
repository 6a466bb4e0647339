//! Finds the nearest of many values.

use crate::check::values::Values;

/// Sorting more values than this takes too long, and among so many nearly any value is found.
const MOST_VALUES: usize = 1 << 17;

/// The distinct finite values of a buffer, in order.
pub(super) struct SortedValues(Vec<f64>);

impl SortedValues {
    /// Sorts `values`, unless they are too many or none is finite.
    pub fn of(values: Values<'_>) -> Option<Self> {
        if values.len() > MOST_VALUES {
            return None;
        }
        let all = (0..values.len()).map(|index| values.get(index));
        let mut sorted: Vec<f64> = all.filter(|value| value.is_finite()).collect();
        if sorted.is_empty() {
            return None;
        }
        sorted.sort_unstable_by(f64::total_cmp);
        sorted.dedup();
        Some(Self(sorted))
    }

    pub fn nearest(&self, value: f64) -> f64 {
        let above = self.0.partition_point(|&other| other < value);
        let higher = self.0[above.min(self.0.len() - 1)];
        let lower = self.0[above.saturating_sub(1)];
        if value - lower < higher - value {
            lower
        } else {
            higher
        }
    }

    /// How many of the values lie within `distance` of `value`.
    pub fn count_near(&self, value: f64, distance: f64) -> usize {
        let start = self.0.partition_point(|&other| other < value - distance);
        let end = self.0.partition_point(|&other| other <= value + distance);
        end.saturating_sub(start)
    }
}
