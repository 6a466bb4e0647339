//! `cargo gputest perf`: repeating a case's timed work, and making sure that its time means something.

mod conclusion;
mod measure;
mod repetition;
mod results;
mod sampling;
mod timestamps;

pub(super) use conclusion::{conclude, conclude_on_host, find_late_results};
pub(crate) use measure::{TimedWork, run_or_measure};
pub(crate) use sampling::measure_calls;
