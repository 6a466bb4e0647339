//! Adapters, open devices, their errors, and moving bytes to and from them.

pub(crate) mod adapters;
mod compiler;
mod context;
pub(crate) mod download;
mod error_scopes;
mod errors;
mod immediates;
mod mapping;
mod pipeline;
mod raised;
mod readback;
mod requirements;
mod staging;
pub(crate) mod texture;
pub(crate) mod upload;

pub(crate) use adapters::Adapter;
pub(crate) use compiler::{COMPILED_KEPT, CompiledShader, Compiler};
pub(crate) use context::Context;
pub(crate) use error_scopes::ErrorScopes;
pub(crate) use errors::{Problem, check_size, ends_device, reported};
pub(crate) use pipeline::Pipeline;
pub(crate) use raised::RaisedFailures;
pub(crate) use readback::{Readback, Wanted};
pub use requirements::Requirements;
pub(crate) use requirements::feature_names;
