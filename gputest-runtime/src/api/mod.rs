//! The handles that tests hold. They add types and places in the source to what `run` does.

mod buffer;
mod cached;
mod checks;
mod gpu;
mod hazard;
mod host;
mod kernel;
mod npy;
mod shader_type;
mod slice;
mod work;

pub use buffer::{Buffer, InOut, Input, Output, Texture, role};
pub use gpu::{Gpu, accept_own_verdict, polling_devices};
pub use hazard::Hazard;
pub use host::HostValues;
pub use kernel::Kernel;
pub use npy::Npy;
pub use shader_type::ShaderType;
pub use slice::Slice;
pub use wgpu::{Features, Limits};
pub use work::Work;
