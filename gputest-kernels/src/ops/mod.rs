//! Operators of transformer models, with ggml's parameters: `ADD`, `MUL`, `RMS_NORM`, `ROPE`,
//! `SILU` and `SOFT_MAX`.
//!
//! ```no_run
//! gputest_runtime::main!(gputest_kernels::ops);
//! ```

mod access;
mod binary;
mod buffers;
mod catalog;
mod expected;
mod launch;
mod reduce;
mod rms_norm;
mod rope;
mod silu;
mod soft_max;
mod view;

/// What the `planted` suite needs of each family.
pub(crate) mod planted {
    pub use super::binary::{Binary, BinaryCheck, Operator, SecondType};
    pub use super::rms_norm::RmsNorm;
    pub use super::rope::{Mode, Rope, RopeCheck};
    pub use super::silu::Silu;
    pub use super::soft_max::{SoftMax, SoftMaxCheck};
}
