//! Getting an op's kernel onto a device.

use gputest_runtime::prelude::*;

use crate::tensor::{self, Layout};

/// The elements that a workgroup writes, in the kernels that reduce nothing. With fewer, the time
/// that a card takes to start each workgroup sets the speed.
pub const BLOCK: usize = 256;

/// What a device needs in order to run an op on these tensors.
pub fn requirements(tensors: &[Layout]) -> Requirements {
    // So that a worker opens one device for the cases of every type.
    tensor::requirements(tensors).optional(f16::FEATURES)
}

/// Compiles a kernel with `tensor.wgsl`.
#[track_caller]
pub fn kernel(gpu: &Gpu, wgsl: &str) -> Kernel {
    // The kernel comes first, so that errors give the line numbers of its file.
    gpu.kernel(&[wgsl, tensor::WGSL].concat())
}

/// Dispatches at least `workgroups` of a kernel that reads and writes `bytes` in all.
#[track_caller]
pub fn dispatch(gpu: &Gpu, kernel: &Kernel, workgroups: usize, bytes: usize) {
    gpu.timed(Work::bytes(bytes as u64), || {
        kernel.dispatch(tensor::grid(workgroups))
    });
}
