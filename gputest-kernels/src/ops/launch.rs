//! The arguments and the dispatches of each built-in kernel.

use gputest_runtime::prelude::*;

use super::shader::Shader;
use super::{expressions, frame};
use crate::conformance::{Call, DeviceTensor, Operation, Rotation};
use crate::tensor::{self, vec4};

/// The elements that a workgroup writes, in the kernels that reduce nothing. With fewer, the time
/// that a card takes to start each workgroup sets the speed.
const BLOCK: usize = 256;

const FEW_LANES: usize = 32;
const MANY_LANES: usize = 256;

/// The keys that a workgroup of `attention.wgsl` takes at a time.
const ATTENTION_LANES: u32 = 128;

/// The uniform that `rope.wgsl` declares.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[bytemuck(crate = "bytemuck")]
#[repr(C)]
struct RopeArgs {
    sections: [u32; 4],
    mode: u32,
    start: u32,
    pairs: u32,
    log2_ratio: f32,
    freq_scale: f32,
    extrapolation: f32,
    ramp_start: f32,
    ramp_length: f32,
    magnitude: f32,
}

/// How many invocations share a row of this `width`.
pub fn lanes(width: usize) -> usize {
    if width < MANY_LANES {
        FEW_LANES
    } else {
        MANY_LANES
    }
}

/// Whether its kernel gives each row to a workgroup of [`lanes`].
pub fn reduces_rows(operation: Operation) -> bool {
    use Operation::*;
    matches!(
        operation,
        Norm { .. } | RmsNorm { .. } | L2Norm { .. } | SumRows | Mean | Cumsum | SoftMax { .. }
    )
}

/// Whether its kernel sorts each row, between two buffers of indices.
pub fn sorts(operation: Operation) -> bool {
    matches!(
        operation,
        Operation::Argmax | Operation::Argsort { .. } | Operation::TopK
    )
}

/// Computes `call` with `wgsl`, which has the bindings of the built-in kernel.
pub fn run(gpu: &Gpu, call: &Call<DeviceTensor>, wgsl: &str) {
    let inputs = Shader::of(&call.map(|tensor| **tensor)).inputs;
    let mut kernel = with_args(frame::bind(gpu.kernel(wgsl), inputs, call), call);
    let mut workgroups = call.output.as_stored().len().div_ceil(BLOCK);
    if reduces_rows(call.operation) {
        kernel = kernel.constant("LANES", lanes(call.input("x").shape[0]) as u32);
        workgroups = call.output.row_count();
    } else if matches!(call.operation, Operation::FlashAttention { .. }) {
        kernel = kernel.constant("LANES", ATTENTION_LANES);
        workgroups = call.output.row_count();
    } else if sorts(call.operation) || call.operation == Operation::SetRows {
        workgroups = call.input("x").len().div_ceil(BLOCK);
    }
    let passes = if sorts(call.operation) {
        merges(gpu, call, &kernel)
    } else {
        vec![kernel]
    };
    gpu.timed(call.work, || {
        for pass in &passes {
            pass.dispatch(tensor::grid(workgroups));
        }
    });
}

/// Gives the kernel what it declares in group 1, and its overrides.
fn with_args(kernel: Kernel, call: &Call<DeviceTensor>) -> Kernel {
    let norm =
        |kernel: Kernel, kind: u32, eps: f32| kernel.constant("KIND", kind).uniform_at(1, 0, &eps);
    match call.operation {
        Operation::Binary(_) => {
            let offsets: Vec<u32> = call
                .inputs()
                .skip(1)
                .map(|(_, b)| b.kernel_offset())
                .collect();
            let step = offsets.get(1).map_or(0, |second| second - offsets[0]);
            kernel.uniform_at(1, 0, &[offsets.len() as u32, step])
        }
        Operation::Norm { eps } => norm(kernel, 0, eps),
        Operation::RmsNorm { eps } => norm(kernel, 1, eps),
        Operation::L2Norm { eps } => norm(kernel, 2, eps),
        Operation::SumRows => kernel.constant("IS_MEAN", 0),
        Operation::Mean => kernel.constant("IS_MEAN", 1),
        Operation::SoftMax { scale, max_bias } => kernel.uniform_at(1, 0, &[scale, max_bias]),
        Operation::Rope(rotation) => kernel.uniform_at(1, 0, &rope_args(&rotation)),
        Operation::Concat { axis } => kernel.uniform_at(1, 0, &(axis as u32)),
        Operation::FlashAttention {
            scale,
            max_bias,
            softcap,
            ..
        } => kernel.uniform_at(1, 0, &[scale, max_bias, softcap]),
        other if expressions::body(other).is_some() => {
            kernel.uniform_at(1, 0, &expressions::args(other))
        }
        _ => kernel,
    }
}

fn rope_args(rotation: &Rotation) -> RopeArgs {
    let (ramp_start, ramp_length) = rotation.ramp();
    RopeArgs {
        sections: vec4(rotation.sections),
        mode: rotation.pairing as u32,
        start: rotation.start as u32,
        pairs: (rotation.width / 2) as u32,
        log2_ratio: rotation.log2_ratio() as f32,
        freq_scale: rotation.freq_scale,
        extrapolation: rotation.extrapolation,
        ramp_start,
        ramp_length,
        magnitude: rotation.magnitude,
    }
}

/// The passes of `sort.wgsl`, each of which doubles the length of the sorted runs.
fn merges(gpu: &Gpu, call: &Call<DeviceTensor>, kernel: &Kernel) -> Vec<Kernel> {
    let x = call.input("x");
    let descending = call.operation != Operation::Argsort { descending: false };
    let orders = [gpu.scratch::<u32>(x.len()), gpu.scratch::<u32>(x.len())];
    let count = x.shape[0].next_power_of_two().ilog2().max(1) as usize;
    let mut passes = Vec::new();
    for pass in 0..count {
        let run_len = 1_u32 << pass;
        let merge = kernel
            .clone()
            .uniform_at(1, 0, &[run_len, descending.into()]);
        passes.push(
            merge
                .bind_at(1, 1, &orders[pass % 2])
                .bind_at(1, 2, &orders[1 - pass % 2]),
        );
    }
    passes
}
