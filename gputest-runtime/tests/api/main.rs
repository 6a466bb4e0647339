//! The runtime's whole API on a device. Every refusal stands beside a control that passes.

mod buffers;
mod defaults;
mod kernels;
mod library;
mod parts;
mod tolerances;

use gputest_runtime::Buffer;
use gputest_runtime::prelude::*;

/// Copies words, so that it serves every element type on every device.
const COPY: &str = include_str!("copy.wgsl");

/// Copies as many words of `from` as `to` has room for.
fn copy<A, B, R, S>(gpu: &Gpu, from: &Buffer<A, R>, to: &Buffer<B, S>) {
    gpu.kernel(COPY).bind(from).bind(to).dispatch([8, 1, 1]);
}

/// Fails unless `fault` does, with a report that has all of `parts`.
#[track_caller]
fn fails(gpu: &Gpu, parts: &[&str], fault: impl Fn(&Gpu)) {
    let report = gpu.must_fail(fault);
    for part in parts {
        assert!(report.contains(part), "the report lacks `{part}`:\n{report}");
    }
}

gputest_runtime::main!();
