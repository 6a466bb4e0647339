//! What `ops` and `matmul` share: tensors on the host, their types and layouts, what they ask of a
//! device, and the grid of workgroups.

mod element;
mod grid;
mod host;
mod inputs;
mod layout;
mod quantized;
mod requirements;

pub use element::ElementType;
pub use grid::{FULL_AXIS, WGSL, grid};
pub use host::{Tensor, normal};
pub use inputs::random;
pub use layout::{Layout, Shape, repeated, vec4};
pub use quantized::Quantized;
pub use requirements::{requirements, words};
