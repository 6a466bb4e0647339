//! Seeking failures beyond the declared cases, and reducing those that are found.
//!
//! It works on names alone, and asks a [`Tester`] how each of them goes.

mod candidates;
mod fuzzer;
mod outcome;
mod point;
mod shrink;
mod sizes;
mod target;
#[cfg(test)]
mod tests;

use gputest_metadata::trial::Answer;

pub use fuzzer::{Finding, Fuzzer, Plan, TestReport};
pub use outcome::Outcome;
pub use point::Function;
pub use shrink::shrink;
pub use sizes::survey;
pub use target::Base;

use crate::error::Error;

/// Runs the cases of one suite on one device.
pub trait Tester {
    /// Runs one name.
    fn run(&mut self, name: &str, care: Care) -> Result<Answer, Error>;

    /// Whether the search is to stop.
    fn is_out_of_time(&self) -> bool;
}

/// What one run needs beside its name.
#[derive(Clone, Copy, Debug, Default)]
pub struct Care {
    /// How long it may take, if that is less than a case usually may.
    pub seconds: Option<f64>,
    pub needs_new_worker: bool,
    /// Whether it may take so much memory that nothing else should run beside it.
    pub is_heavy: bool,
}
