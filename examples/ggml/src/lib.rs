//! Drives ggml's backends through their C API, so that the op catalog can judge them.
//!
//! `GGML_LIB_DIR` names the folder that holds `libggml-base` and each backend's shared library.

mod arithmetic;
mod backend;
mod ffi;
mod graph;
mod nodes;
mod support;

pub use backend::Backend;
pub use graph::Graph;
