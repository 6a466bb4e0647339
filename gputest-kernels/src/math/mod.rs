//! The accuracy of WGSL's floating-point operations, and the tools to test your own functions.
//!
//! [`Function`] holds a WGSL function to a Rust reference and a bound. [`Interval`] gives the
//! results that WGSL allows an expression to have.

mod bound;
pub(crate) mod cases;
mod edge;
mod format;
mod function;
mod inputs;
mod interval;
mod judge;
mod ops;
pub(crate) mod strict;

pub use edge::{EdgeCases, StandardFunction};
pub use format::Float;
pub use function::Function;
pub use inputs::Inputs;
pub use interval::Interval;
pub use strict::{STRICT_F16_WGSL, STRICT_WGSL};
