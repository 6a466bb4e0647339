//! Matrix products, with ggml's parameters and block formats.
//!
//! `MUL_MAT` takes the best path that the device offers. `MUL_MAT_VECTOR`, `MUL_MAT_TILED` and
//! `MUL_MAT_COOPERATIVE` each take one, and `MUL_MAT_F32_SUM` shows that sums are kept in f32.

mod cases;
mod check;
mod data;
pub(crate) mod format;
mod parallel;
mod plan;
pub(crate) mod product;
mod reference;
mod source;
pub(crate) mod tiling;
