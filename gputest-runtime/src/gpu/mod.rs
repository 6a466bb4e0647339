//! Everything that names wgpu's types: devices, buffers, kernels and the running of one case.

mod adapters;
mod bindings;
mod buffer;
mod case;
mod context;
mod dispatch;
mod inspect;
mod kernel;
mod lru;
mod members;
mod pages;
mod panics;
mod readback;
mod requirements;
mod sanitize;
mod scope;
mod session;
mod shader;
mod shader_type;
mod slice;
mod slot;
#[cfg(test)]
mod tests;
mod timing;
mod upload;

pub(crate) use adapters::probe;
pub use buffer::{Buffer, InOut, Input, Output, role};
pub use case::Gpu;
pub use kernel::Kernel;
pub use requirements::Requirements;
pub(crate) use session::{CaseRun, Session};
pub use shader_type::ShaderType;
pub use slice::Slice;
pub use timing::Work;
pub use wgpu::{self, Features, Limits};
