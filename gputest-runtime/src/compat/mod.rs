//! All that differs between the majors of wgpu. The rest of the crate is written for the newest.
//!
//! The build script sets `wgpu` to the chosen major, and `wgpu_since` to it and every earlier one.

mod calls;
mod interfaces;
mod ownership;
mod shaders;

pub(crate) use calls::*;
pub use calls::{mapped, submit};
pub(crate) use interfaces::methods_that_differ;
pub(crate) use ownership::{is_foreign_buffer, is_foreign_texture};
pub use shaders::BITCAST_CHANGES_SHAPE;
pub(crate) use shaders::*;

/// The chosen major.
pub(crate) const MAJOR: &str = env!("GPUTEST_WGPU_MAJOR");
