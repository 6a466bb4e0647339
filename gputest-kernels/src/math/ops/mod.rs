//! Every WGSL operation on floats that has a bound: how it is called, and what it may give.

mod componentwise;
mod conversions;
mod inner_intervals;
mod linear;
mod op;
mod subgroups;
mod table;
#[cfg(test)]
mod tests;

pub use op::MathOp;
pub use table::{all_ops, find_op};
