//! An instance and an adapter that see the devices which a library opens for itself, and under
//! `--sanitize` a device that sees a library's dispatches.
//!
//! wgpu's `custom` feature lets any type stand behind its handles. Each object here holds the real
//! one, and forwards every call with the arguments unwrapped, so results and errors are wgpu's own.
//! Under `--sanitize`, commands are also kept in a `recording`, and a `replay` of that is submitted.
//!
//! Three things cannot be forwarded through wgpu's public API: surfaces, ray tracing, and `as_hal`,
//! which gives `None`. The adapter does not offer the features of ray tracing.

mod adapter;
mod buffer;
mod case_device;
mod compute_pass;
mod descriptors;
mod device;
mod encoder;
mod errors;
mod memory;
mod objects;
mod observer;
mod owner;
mod queue;
mod recording;
mod render_bundle;
mod render_pass;
mod replay;
mod room;
mod shaders;
#[cfg(test)]
mod tests;
mod wrapper;

pub(crate) use adapter::Proxies;
pub(crate) use buffer::Buffer;
pub(crate) use case_device::{CaseDevice, LentBuffer, texels_behind};
pub(crate) use objects::Texture;
pub(crate) use owner::Owner;
