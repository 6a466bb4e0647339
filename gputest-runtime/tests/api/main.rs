//! The runtime's whole API on a device. Every refusal stands beside a control that passes.

mod asynchronous;
mod buffers;
mod defaults;
mod downloads;
mod host;
mod kernels;
mod library;
mod members;
mod npy;
mod parts;
mod ranges;
mod strided;
mod textures;
mod tolerances;
mod unordered;
mod usages;

use gputest_runtime::prelude::*;
use gputest_runtime::{Buffer, Warning};

/// Copies words, so that it serves every element type on every device.
const COPY: &str = include_str!("copy.wgsl");

/// Copies as many words of `from` as `to` has room for.
fn copy<A, RoleA, B, RoleB>(gpu: &Gpu, from: &Buffer<A, RoleA>, to: &Buffer<B, RoleB>) {
    gpu.kernel(COPY).bind(from).bind(to).dispatch([8, 1, 1]);
}

/// Waives the warning that a case gets for comparing uploaded values, with no kernel.
fn tests_the_comparison_alone(gpu: &Gpu) {
    gpu.waive(
        Warning::WeakCheck,
        "the comparison is under test, and no kernel",
    );
}

/// Fails unless `fault` does, with a report that has all of `parts`.
#[track_caller]
fn fails(gpu: &Gpu, parts: &[&str], fault: impl Fn(&Gpu)) {
    let report = gpu.must_fail(fault);
    for part in parts {
        assert!(
            report.contains(part),
            "the report lacks `{part}`:\n{report}"
        );
    }
}

gputest_runtime::main!();
