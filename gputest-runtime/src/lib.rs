#![doc = include_str!("../README.md")]

// Lets the macros name this crate from inside it.
extern crate self as gputest_runtime;

// The build script has chosen one.
#[cfg(wgpu = "29")]
pub extern crate wgpu_29 as wgpu;
#[cfg(wgpu = "30")]
pub extern crate wgpu_30 as wgpu;
#[cfg(wgpu = "31")]
pub extern crate wgpu_31 as wgpu;

mod api;
mod check;
mod compat;
mod declare;
mod device;
mod diagnose;
mod dispatch;
mod harness;
mod instrument;
mod ledger;
mod origin;
mod probe;
mod proxy;
mod reflect;
mod run;
mod support;
#[cfg(test)]
mod tests;

pub use api::Texture;
pub use api::{Buffer, Gpu, Hazard, InOut, Input, Kernel, Output, ShaderType, Slice, Work, role};
pub use api::{Host, HostValues, Npy};
pub use bytemuck;
pub use check::{Comparable, Element, Number, Rng, ScalarType, Tolerance};
pub use declare::{Case, Param, Params, gputest};
pub use device::Requirements;
pub use half::{bf16, f16};
pub use ledger::Warning;
pub use run::TextureSize;

/// What most files of tests need: `use gputest_runtime::prelude::*;`.
///
/// It never grows, since a new name here would clash with one that a test takes from another glob.
pub mod prelude {
    pub use crate::{Case, Param, Params, gputest};
    pub use crate::{Element, InOut, Input, Kernel, Number, Output, Rng, Tolerance};
    pub use crate::{Gpu, Hazard, Requirements, ShaderType, Work, bf16, bytemuck, f16, wgpu};
}

/// What only generated code and gputest-kernels may name. It can change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::__suite_marker as suite_marker;
    pub use crate::api::{assert_buffer_within, assert_host_values_within};
    pub use crate::check::{DerivedBounds, fork};
    pub use crate::compat::{BITCAST_CHANGES_SHAPE, mapped, submit};
    pub use crate::declare::generated::*;
    pub use crate::harness::{before_libtest, main, run_unit_test};
    pub use crate::support::pages::zeroed;
}
