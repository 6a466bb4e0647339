//! An instance and an adapter that see the devices which a library opens for itself.
//!
//! wgpu's `custom` feature lets any type stand behind its handles. Each object here holds the real
//! one, and forwards every call with the arguments unwrapped, so results and errors are wgpu's own.
//!
//! Three things cannot be forwarded through wgpu's public API: surfaces, ray tracing, and `as_hal`,
//! which gives `None`. The adapter does not offer the features of ray tracing.

mod adapter;
mod buffer;
mod descriptors;
mod device;
mod encoder;
mod errors;
mod objects;
mod owner;
mod queue;
mod render_bundle;
mod render_pass;
#[cfg(test)]
mod tests;
mod wrapper;

pub(crate) use adapter::Proxies;
pub(crate) use errors::Problem;
pub(crate) use owner::{Owned, Owner};
