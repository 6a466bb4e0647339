//! One dispatch as a plain value, and its commands.
//!
//! A [`Dispatch`] holds only wgpu's objects and what is known of its shader. So it can come from
//! `gpu.kernel` or from anyone else's encoder, and every pass that instruments shaders sees the same.

mod command;
mod description;

pub(crate) use command::{BoundGroup, Command, encode};
pub(crate) use description::{
    Binding, BufferRange, Contents, Dispatch, Resource, TextureRange, Workgroups,
};
