//! The handles that tests hold. They add types and places in the source to what `run` does.

mod buffer;
mod checks;
mod gpu;
mod hazard;
mod kernel;
mod shader_type;
mod slice;
mod work;

pub use buffer::{Buffer, InOut, Input, Output, role};
pub use gpu::Gpu;
pub use hazard::Hazard;
pub use kernel::Kernel;
pub use shader_type::ShaderType;
pub use slice::Slice;
pub use wgpu::{self, Features, Limits};
pub use work::Work;
