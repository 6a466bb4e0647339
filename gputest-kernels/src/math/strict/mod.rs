//! WGSL functions that give OpenCL's edge cases and accuracy on any device.

pub(super) mod cases;
mod hard;
mod library;
mod reference;

pub use library::{STRICT_F16_WGSL, STRICT_WGSL};
pub(super) use library::{defines, name, source};
