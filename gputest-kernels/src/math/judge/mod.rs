//! Runs an expression on the device, and holds each result to an interval.

mod check;
mod report;
pub mod screen;
pub mod shader;
mod subject;
mod sweep;
mod tally;
#[cfg(test)]
mod tests;
mod verdict;

pub use subject::Subject;
pub use verdict::Freedoms;
