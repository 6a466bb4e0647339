//! Matrix products, with ggml's parameters: `MUL_MAT` and `MUL_MAT_F32_SUM`.

mod cases;
pub(crate) mod product;
mod reference;
