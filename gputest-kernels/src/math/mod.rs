//! The accuracy of WGSL's floating-point operations, and the tools to test your own functions.
//!
//! - [`Function`] checks a WGSL function against a Rust reference and a bound.
//! - [`EdgeCases`] checks one against the exact results that C99 and OpenCL C prescribe.
//! - [`Interval`] gives the results that WGSL allows an expression to have.
//! - [`STRICT_WGSL`] defines functions that have OpenCL's results on any device.
//!
//! The checks add declarations to your WGSL. Their names start with `gputest_` or `Gputest`, and
//! their bindings are 900 to 903 of group 0.
//!
//! This runs the module's own `MATH_*` cases:
//!
//! ```no_run
//! gputest_runtime::main!(gputest_kernels::math);
//! ```

mod cases;
mod edge;
mod expression;
mod function;
mod function_bound;
mod inputs;
mod judge;
mod ops;
mod standard;
mod strict;
mod word;

pub use edge::EdgeCases;
pub use function::Function;
pub use inputs::Inputs;
pub use standard::StandardFunction;
pub use strict::{STRICT_F16_WGSL, STRICT_WGSL};

pub use crate::bound::Float;
pub use crate::bound::interval::Interval;

/// The `planted` suite needs these.
pub(crate) mod planted {
    pub use super::cases::check_edited;
    pub use super::strict::cases::Strict;
}
