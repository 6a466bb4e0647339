//! What `perf` measured for one case.

use serde::{Deserialize, Serialize};

/// The time of one repetition of a case's timed work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    /// The median of the samples, in seconds.
    pub median: f64,
    /// Their lower quartile.
    pub low: f64,
    /// Their upper quartile.
    pub high: f64,
    /// How many there were.
    pub samples: usize,
    /// How many repetitions each one averages.
    pub batch: usize,
    /// How they were taken.
    pub clock: Clock,
    /// The floating-point operations of one repetition, where the test declared them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flops: Option<u64>,
    /// The bytes that one repetition reads and writes, where the test declared them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
    /// The elements that one repetition works on, where the test declared them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub elements: Option<u64>,
}

/// What a sample spans.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Clock {
    /// The device's timestamps, around one pass of dispatches.
    #[default]
    Gpu,
    /// The device's timestamps, around the test's own submissions and the gaps between them.
    GpuSubmissions,
    /// The host's clock, from submitting to the end of the wait, or around a host case's calls.
    Host,
}

impl Timing {
    /// Sets the statistics from seconds per repetition. There is at least one sample.
    pub fn of_samples(self, mut seconds: Vec<f64>) -> Self {
        seconds.sort_by(f64::total_cmp);
        let count = seconds.len();
        Self {
            median: seconds[count / 2],
            low: seconds[count / 4],
            high: seconds[count * 3 / 4],
            samples: count,
            ..self
        }
    }

    /// The distance between the quartiles, as a share of the median.
    pub fn spread(&self) -> f64 {
        (self.high - self.low) / self.median
    }

    /// Whether this is slower than `baseline` by more than `threshold`, a share, and the spread
    /// of both.
    pub fn is_slower_than(&self, baseline: &Self, threshold: f64) -> bool {
        let largest_harmless_ratio = 1.0 + threshold + self.spread() + baseline.spread();
        self.median / baseline.median > largest_harmless_ratio
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn timing_of(samples: [f64; 5]) -> Timing {
        Timing::default().of_samples(samples.to_vec())
    }

    #[test]
    fn an_outlier_moves_neither_median_nor_spread() {
        let timing = timing_of([1000.0, 9.0, 10.0, 11.0, 0.1]);
        assert_eq!((timing.median, timing.spread()), (10.0, 0.2));
    }

    #[test]
    fn only_a_change_beyond_the_noise_is_a_regression() {
        let steady = timing_of([10.0; 5]);
        let noisy = timing_of([8.0, 9.0, 10.0, 11.0, 12.0]);
        assert!(timing_of([11.0; 5]).is_slower_than(&steady, 0.05));
        assert!(!timing_of([10.4; 5]).is_slower_than(&steady, 0.05));
        assert!(!timing_of([11.0; 5]).is_slower_than(&noisy, 0.05));
        assert!(timing_of([13.0; 5]).is_slower_than(&noisy, 0.05));
    }
}
