//! Matrix products, with ggml's parameters and block formats.
//!
//! `MUL_MAT` takes the best path that the device offers. `MUL_MAT_VECTOR`, `MUL_MAT_TILED` and
//! `MUL_MAT_COOPERATIVE` each take one, and `MUL_MAT_F32_SUM` shows that sums are kept in f32.
//!
//! ```no_run
//! gputest_runtime::main!(gputest_kernels::matmul);
//! ```

mod cases;
mod check;
mod data;
mod device;
mod plan;
mod product;
mod reference;
mod source;
mod tiling;
mod unroll;
mod validate;

/// What the `planted` suite needs.
pub(crate) mod planted {
    pub use super::check::{MulMatCheck, OVERFLOWS_F16};
    pub use super::product::MulMat;
    pub use super::tiling::Path;
}
