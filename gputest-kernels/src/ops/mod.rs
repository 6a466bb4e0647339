//! Operators of transformer models, with ggml's parameters: `ADD` and `ROPE`.

pub(crate) mod add;
pub(crate) mod rope;
