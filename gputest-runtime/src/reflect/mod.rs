//! What a shader declares, read from naga's IR. Nothing here needs a device.

mod bindings;
mod entry_point;
mod members;
mod shader;
mod variable;

pub(crate) use bindings::{Offer, assign};
pub(crate) use entry_point::{EntryPoint, EntryPointKey};
pub(crate) use shader::Shader;
pub(crate) use variable::{Place, Variable};
