//! What `ops` and `matmul` share: layouts, inputs, requirements and the grid of workgroups.

mod grid;
mod inputs;
mod layout;
mod requirements;

pub use grid::{FULL_AXIS, WGSL, grid};
pub use inputs::{normal, random};
pub use layout::{Layout, Shape, repeated, vec4};
pub use requirements::{requirements, words};
