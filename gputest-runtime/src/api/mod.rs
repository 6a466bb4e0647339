//! The handles that tests hold. They add types and places in the source to what `run` does.

mod buffer;
mod cached;
mod checks;
mod derived;
mod gpu;
mod handle;
mod hazard;
mod host;
mod host_values;
mod kernel;
mod npy;
mod shader_type;
mod slice;
mod verdicts;
mod work;

pub use buffer::{Buffer, InOut, Input, Output, Texture, role};
pub use derived::{assert_buffer_within, assert_host_values_within};
pub use gpu::Gpu;
pub use handle::{Handle, TestBody, accept_own_verdict, block_on, polling_devices};
pub use hazard::Hazard;
pub use host::Host;
pub use host_values::HostValues;
pub use kernel::Kernel;
pub use npy::Npy;
pub use shader_type::ShaderType;
pub use slice::Slice;
pub use wgpu::{Features, Limits};
pub use work::Work;
