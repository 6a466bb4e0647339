//! Everything that names wgpu's types: devices, buffers, kernels and the running of one case.

mod adapters;
mod attempts;
mod bindings;
mod buffer;
mod case;
mod context;
mod dispatch;
mod fetch;
mod hazards;
mod inspect;
mod kernel;
mod lru;
mod members;
mod must_fail;
mod pages;
mod panics;
mod probe;
mod readback;
mod requirements;
mod reuse;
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

pub use buffer::{Buffer, InOut, Input, Output, role};
pub use case::Gpu;
pub use hazards::Hazard;
pub use kernel::Kernel;
pub(crate) use probe::probe;
pub use requirements::Requirements;
pub(crate) use session::{CaseRun, Session};
pub use shader_type::ShaderType;
pub use slice::Slice;
pub use timing::Work;
pub use wgpu::{self, Features, Limits};
