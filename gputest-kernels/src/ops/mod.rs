//! Operators of transformer models, with ggml's parameters: `ADD`, `MUL`, `RMS_NORM`, `ROPE`,
//! `SILU` and `SOFT_MAX`.

mod binary;
mod operand;
mod reduce;
mod rms_norm;
mod rope;
mod silu;
mod soft_max;

use gputest_runtime::prelude::*;

use crate::tensor::{self, Layout, Type};

/// What the `planted` suite needs of each family.
pub(crate) mod planted {
    pub use super::binary::{Binary, Operator};
    pub use super::rms_norm::RmsNorm;
    pub use super::rope::{Mode, Rope};
    pub use super::silu::Silu;
    pub use super::soft_max::SoftMax;
}

/// The elements that a workgroup writes, in the kernels that reduce nothing. With fewer, the time
/// that a card takes to start each workgroup sets the speed.
const BLOCK: usize = 256;

/// The most workgroups along one axis of a dispatch.
const FULL_AXIS: usize = 65_535;

/// The most that 1 ULP of f32 can be, relative to the value. WGSL may round to either neighbour, so
/// this is the error of one operation.
const ULP: f64 = f32::EPSILON as f64;

/// What a device needs in order to run an op on these tensors.
fn requirements(tensors: &[(Type, Layout)]) -> Requirements {
    // So that a worker opens one device for the cases of both types.
    tensor::requirements(tensors).optional(f16::FEATURES)
}

/// Dispatches at least `workgroups` of a kernel that reads and writes `bytes` in all.
#[track_caller]
fn dispatch(gpu: &Gpu, kernel: &Kernel, workgroups: usize, bytes: usize) {
    gpu.timed(Work::bytes(bytes as u64), || kernel.dispatch(tensor::grid(workgroups)));
}

/// Each of `cases` in f32 and in f16.
fn in_both_types<P: Copy>(cases: Vec<P>, retype: fn(P, Type) -> P) -> Vec<P> {
    let both = |case| [Type::F32, Type::F16].map(|r#type| retype(case, r#type));
    cases.into_iter().flat_map(both).collect()
}

/// The three tiers, then the cases of the opt-in category `perf`.
fn catalog<P: Params>([smoke, extended, regression, perf]: [Vec<P>; 4]) -> Vec<Case<P>> {
    let perf = perf.into_iter().map(|case| case.category("perf"));
    tensor::tiers(smoke, extended, regression).chain(perf).collect()
}

/// Asserts that each case is refused, with a message that holds its words.
#[cfg(test)]
fn assert_refused<P>(requirements: fn(&P) -> Requirements, cases: &[(P, &str)])
where
    P: std::fmt::Debug + std::panic::RefUnwindSafe,
{
    for (case, words) in cases {
        let Err(panic) = std::panic::catch_unwind(|| requirements(case)) else {
            panic!("{case:?} is accepted");
        };
        let literal = || panic.downcast_ref::<&str>().copied();
        let message = panic.downcast_ref::<String>().map(String::as_str).or_else(literal);
        assert!(message.is_some_and(|message| message.contains(words)), "{case:?}: {message:?}");
    }
}
