//! The accuracy of WGSL's floating-point operations, and the tools to test your own functions.
//!
//! - [`Function`] holds a WGSL function to a Rust reference and a bound.
//! - [`EdgeCases`] holds one to the exact results that C99 and OpenCL C prescribe.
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

mod bound;
mod cases;
mod edge;
mod expression;
mod format;
mod function;
mod inputs;
mod interval;
mod judge;
mod ops;
mod scalar;
mod standard;
mod strict;

pub use edge::EdgeCases;
pub use function::Function;
pub use inputs::Inputs;
pub use interval::Interval;
pub use scalar::Float;
pub use standard::StandardFunction;
pub use strict::{STRICT_F16_WGSL, STRICT_WGSL};

/// What the `planted` suite needs.
pub(crate) mod planted {
    pub use super::cases::check_edited;
    pub use super::strict::cases::Strict;
}
