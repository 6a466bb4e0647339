//! Tensors on the host: their types and layouts, random data, what they ask of a device, and the
//! grid of workgroups.

mod draw;
mod element;
mod grid;
mod host;
mod layout;
mod quantized;
mod requirements;
mod threads;

pub use draw::{Fill, OFF_CENTRE, SMALL_INTEGER, draw, largest_whole, signed_whole};
pub use element::ElementType;
pub use grid::{WGSL, grid};
pub use host::HostTensor;
pub use layout::{Layout, Shape, repeated, vec4};
pub use quantized::{DECODING_WGSL, Quantized};
pub use requirements::{requirements, words};
pub use threads::for_each_part;
