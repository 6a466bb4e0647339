//! How far from the true value WGSL lets a result lie.
//!
//! There is one table, [`accuracy`], of the errors that WGSL grants the operations that are not
//! correctly rounded. Two evaluators follow a formula step by step, and add each step's error from
//! that table, or its rounding, in the [`format`] that it is computed in.
//!
//! - [`Interval`](interval::Interval) is the exact one. It follows the least and the greatest
//!   result.
//! - [`Estimate`] is the quick one, for tensors of millions of elements. It keeps one error for
//!   both sides, and a test holds each of its steps to enclose the interval, to first order.
//!
//! Long sums and products are not followed step by step. They consist of correctly rounded steps,
//! each of which changes a result that is not subnormal by at most the format's epsilon times that
//! result. So closed forms count the roundings, and each one's documentation says why it holds.
//!
//! - [`Arithmetic::sum`] and [`Arithmetic::sum_of_products`] bound a sum in the declared order.
//! - [`Arithmetic::dot_product`] bounds an element of a matrix product.
//!
//! [`Arithmetic`] is what a kernel declares of itself: its formats, the order of its sums, and how
//! it rounds. It also starts estimates, and turns an error into a `Tolerance`.

pub mod accuracy;
mod arithmetic;
mod estimate;
pub mod format;
pub mod interval;
#[cfg(test)]
mod tests;

pub use arithmetic::{Arithmetic, DotProduct, LARGEST_QUANT, Rounding, Terms};
pub use estimate::Estimate;
pub use format::Float;
