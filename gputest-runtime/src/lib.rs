#![doc = include_str!("../README.md")]

#[cfg(not(feature = "wgpu-31"))]
compile_error!("gputest-runtime needs a version of wgpu: turn on its feature `wgpu-31`");

// Lets the macros name this crate from inside it.
extern crate self as gputest_runtime;

mod api;
mod check;
mod declare;
mod device;
mod diagnose;
mod dispatch;
mod harness;
mod instrument;
mod ledger;
mod probe;
mod reflect;
mod run;
mod support;
#[cfg(test)]
mod tests;

pub use api::{
    Buffer, Gpu, Hazard, InOut, Input, Kernel, Output, ShaderType, Slice, Work, role, wgpu,
};
pub use bytemuck;
pub use check::{Comparable, Element, Number, Rng, ScalarType, Tolerance};
pub use declare::{Case, Param, Params, gputest};
pub use device::Requirements;
pub use half::{bf16, f16};
pub use ledger::Warning;

/// All that a file of tests needs: `use gputest_runtime::prelude::*;`.
pub mod prelude {
    pub use crate::{Case, Param, Params, gputest};
    pub use crate::{Element, InOut, Input, Kernel, Number, Output, Rng, Tolerance};
    pub use crate::{Gpu, Hazard, Requirements, ShaderType, Work, bf16, bytemuck, f16, wgpu};
}

/// What only generated code may name. It can change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::declare::generated::*;
    pub use crate::harness::main;
}
