//! What `ops` and `matmul` share: types, layouts, inputs, requirements and the grid of workgroups.

mod element;
mod grid;
mod inputs;
mod layout;
mod requirements;

pub(crate) use element::with_element;
pub use element::{ElementType, TensorElement};
pub use grid::{FULL_AXIS, WGSL, grid};
pub use inputs::{normal, random};
pub use layout::{Layout, Shape, repeated, vec4};
pub use requirements::{requirements, words};
