//! Shows that each family's checks can fail: a fault is planted in its kernel, beside a control.

mod edge;
mod group;
mod math;
mod matmul;
mod ops;
mod strict;
mod subgroup;
mod subgroup_fault;

use gputest_runtime::prelude::*;

/// Passes `check` with the kernel as it is, then fails it with `from` replaced by `to`.
#[track_caller]
fn catches(gpu: &Gpu, wgsl: &str, (from, to): (&str, &str), check: impl Fn(&Gpu, &str)) {
    assert!(wgsl.contains(from), "the kernel no longer has `{from}`: plant the fault anew");
    check(gpu, wgsl);
    let report = gpu.must_fail(|gpu| check(gpu, &wgsl.replace(from, to)));
    // A fault that does not compile would show nothing about the checks.
    assert!(report.starts_with("wrong value:"), "the fault must give wrong values, but: {report}");
}

gputest_runtime::main!();
