//! Parameterized tests for WGSL kernels, run by `cargo gputest`.

// Lets the macros name this crate from inside it.
extern crate self as gputest_runtime;

mod check;
mod declare;
mod gpu;
