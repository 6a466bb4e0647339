//! Matrix products, with ggml's parameters and block formats.
//!
//! `MUL_MAT` takes the best path that the device offers. `MUL_MAT_VECTOR`, `MUL_MAT_TILED` and
//! `MUL_MAT_COOPERATIVE` each take one, and `MUL_MAT_F32_SUM` shows that sums are kept in f32.
//! `MUL_MAT_ID` takes the vector path for each token and expert.
//!
//! ```no_run
//! gputest_runtime::main!(gputest_kernels::matmul);
//! ```

mod cases;
mod check;
mod device;
mod plan;
mod product;
mod source;
mod tiling;

/// What the `planted` suite needs.
pub(crate) mod planted {
    pub use super::check::{OVERFLOWS_F16, ProductCheck};
    pub use super::tiling::Path;
}
