//! How far from the true value WGSL lets a result lie.
//!
//! A bound is derived by following a formula step by step, and adding at each step the error that
//! [`accuracy`] grants it in the [`format`] that it is computed in. Nothing else states an error.
//!
//! - [`Interval`](interval::Interval) follows the least and the greatest result. It is the rule.
//! - [`Estimate`] is its quick form, for tensors of millions of elements. It keeps one error for
//!   both sides, and a test holds each of its steps to enclose the interval, to first order.
//! - [`Arithmetic`] is what a kernel declares of itself: its format, the order of its sums, and how
//!   it rounds. It starts estimates, adds up long sums, and turns an error into a `Tolerance`.

pub mod accuracy;
mod arithmetic;
mod estimate;
pub mod format;
pub mod interval;
#[cfg(test)]
mod tests;

pub use arithmetic::{Arithmetic, Rounding, SumOrder, Terms};
pub use estimate::{Estimate, Weight};
pub use format::Float;
