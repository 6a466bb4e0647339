//! What a shader declares, read from naga's IR. Nothing here needs a device.

mod bindings;
mod call;
mod entry_point;
mod interface;
mod members;
mod resource;
mod shader;
mod uniforms;
mod variable;

pub(crate) use bindings::{Offer, assign};
pub(crate) use call::{Batch, Wrapper};
pub(crate) use entry_point::{EntryPoint, EntryPointKey, PipelineSettings};
pub(crate) use interface::Interface;
pub(crate) use resource::{DeclaredTexture, ResourceKind};
pub(crate) use shader::Shader;
pub(crate) use uniforms::{GivenMember, UniformValue, describe_numbers, encode_members};
pub(crate) use variable::{Place, Variable};
