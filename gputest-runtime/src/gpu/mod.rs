//! Everything that names wgpu's types: devices, buffers, kernels and the running of one case.

mod requirements;

pub use requirements::{Requirements, ShaderType};
pub use wgpu::{self, Features, Limits};

/// A case's device, and the maker of its buffers and kernels.
#[non_exhaustive]
pub struct Gpu {}
