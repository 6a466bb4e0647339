//! WGSL kernels, their CPU references and their cases, for `cargo gputest`.
//!
//! Linking this crate registers nothing. To run its cases, name the crate or some of its modules in
//! a test target with `harness = false`:
//!
//! ```no_run
//! gputest_runtime::main!(gputest_kernels::ops, gputest_kernels::matmul);
//! ```

pub mod group;
pub mod math;
pub mod matmul;
pub mod ops;
pub mod subgroup;
mod tensor;

/// What this package's `planted` suite needs in order to run a family's checks on a broken kernel.
/// It can change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::math::cases::check_edited as check_edited_math;
    pub use crate::math::strict::cases::Strict;
    pub use crate::matmul::{format::Format, product::MulMat, tiling::Path};
    pub use crate::ops::planted::*;
    pub use crate::tensor::Type;

    pub mod subgroup {
        pub use crate::subgroup::planted::*;
    }
}
