//! The way from a library's buffer or texture to the real one, and to its device.

use std::sync::Arc;

/// The real device that a library has opened, and its queue.
#[derive(Debug)]
pub(crate) struct Owner {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
}

/// Stands behind the handle of a buffer or a texture. The first field is the real one.
#[derive(Debug)]
pub(crate) struct Owned<T>(pub T, pub Arc<Owner>);
