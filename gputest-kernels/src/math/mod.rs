//! The accuracy of WGSL's floating-point operations, and the tools to test your own functions.
//!
//! [`Function`] holds a WGSL function to a Rust reference and a bound. [`Interval`] gives the
//! results that WGSL allows an expression to have.

mod bound;
mod cases;
mod format;
mod function;
mod inputs;
mod interval;
mod judge;
mod ops;

pub use format::Float;
pub use function::Function;
pub use inputs::Inputs;
pub use interval::Interval;
