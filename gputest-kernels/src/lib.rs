//! WGSL kernels, their CPU references and their cases, for `cargo gputest`.
//!
//! Linking this crate registers nothing. To run its cases, name the crate or some of its modules in
//! a test target with `harness = false`:
//!
//! ```no_run
//! gputest_runtime::main!(gputest_kernels::ops, gputest_kernels::matmul);
//! ```
//!
//! Three modules also serve your own kernels. [`conformance`] puts them under the cases of a
//! transformer's ops, [`math`] checks a WGSL function's accuracy and has strict functions to call,
//! and [`group`] has WGSL for parts of a subgroup that act together.

mod bound;
pub mod conformance;
pub mod group;
mod group_library;
pub mod math;
pub mod matmul;
pub mod ops;
mod param;
pub mod subgroup;
mod subgroup_runner;
mod tensor;
mod tuning;

/// What this package's `planted` suite needs in order to run a family's checks on a broken kernel.
/// It can change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::group::planted::*;
    pub use crate::math::planted::*;
    pub use crate::matmul::planted::*;
    pub use crate::ops::planted::*;
    pub use crate::param::WgslFloat;
    pub use crate::subgroup::planted::*;

    pub mod subgroup_runner {
        pub use crate::subgroup_runner::{Family, FoldOp, LaneType, Memory, USUAL, Variant};
    }
}

/// Compiles the examples in this crate's pages of the manual.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../docs/conformance.md")]
    mod conformance {}

    #[doc = include_str!("../../docs/kernels.md")]
    mod kernels {}

    #[doc = include_str!("../../docs/math.md")]
    mod math {}

    #[doc = include_str!("../../docs/math-edge.md")]
    mod math_edge {}

    #[doc = include_str!("../../docs/matmul.md")]
    mod matmul {}

    #[doc = include_str!("../../docs/subgroups.md")]
    mod subgroups {}
}
