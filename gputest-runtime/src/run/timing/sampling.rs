//! How long timed work is warmed up, and how often it is sampled.

use std::convert::Infallible;
use std::hint::black_box;
use std::time::{Duration, Instant};

use gputest_metadata::timing::{Clock, Timing};

/// A card that has idled can run several times slower, and steadily so, for most of a second.
const WARM_UP: Duration = Duration::from_secs(1);

/// A batch this long hides the cost of starting it and the timestamps' resolution.
const BATCH_SECONDS: f64 = 0.005;
const LARGEST_BATCH: usize = 2048;

/// Slow work gets the fewest samples, once `SAMPLING` has passed.
const FEWEST_SAMPLES: usize = 5;
const MOST_SAMPLES: usize = 41;
const SAMPLING: Duration = Duration::from_secs(1);

/// Warms the work up, and gives the size of a batch. `sample` gives the mean seconds of so many
/// repetitions.
pub(super) fn warm_up<E>(
    can_batch: bool,
    mut sample: impl FnMut(usize) -> Result<f64, E>,
) -> Result<usize, E> {
    let mut batch = 1;
    let start = Instant::now();
    while start.elapsed() < WARM_UP {
        let seconds = sample(batch)?;
        if can_batch {
            batch = ((BATCH_SECONDS / seconds) as usize).clamp(1, LARGEST_BATCH);
        }
    }
    Ok(batch)
}

/// Calls `sample` as often as a timing needs.
pub(super) fn take_samples<E>(mut sample: impl FnMut() -> Result<f64, E>) -> Result<Vec<f64>, E> {
    let mut samples = Vec::new();
    let start = Instant::now();
    while samples.len() < FEWEST_SAMPLES
        || (samples.len() < MOST_SAMPLES && start.elapsed() < SAMPLING)
    {
        samples.push(sample()?);
    }
    Ok(samples)
}

/// Times a closure that has done all its work when it returns.
pub(crate) fn measure_calls(work: &mut dyn FnMut()) -> Timing {
    let mut sample = |batch: usize| {
        let start = Instant::now();
        for _ in 0..batch {
            // The compiler must not see that each call does what the last one did.
            black_box(&mut *work)();
        }
        Ok::<_, Infallible>(start.elapsed().as_secs_f64() / batch as f64)
    };
    let Ok(batch) = warm_up(true, &mut sample);
    let Ok(samples) = take_samples(|| sample(batch));
    let timing = Timing {
        batch,
        clock: Clock::Host,
        ..Timing::default()
    };
    timing.of_samples(samples)
}
