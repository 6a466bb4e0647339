//! The WGSL through which a kernel reads and writes tensors of any type, as f32.
//!
//! A kernel declares an input `x` as `array<x_item>` and calls `read_x`. It declares `out` as
//! `array<out_item>`, and calls `write_out` and `read_out`.

use gputest_runtime::prelude::*;

use crate::bound::{Arithmetic, Rounding};
use crate::param::{self, FloatType};

/// `kernel`, with what it needs for `out` and for each of its named `inputs`.
pub fn join(kernel: &str, out: FloatType, inputs: &[(&str, FloatType)]) -> String {
    // The kernel stays first, so that errors give the line numbers of its file.
    let mut wgsl = if out == FloatType::Bf16 {
        [kernel, include_str!("bf16_output.wgsl")].concat()
    } else {
        param::alias(out.into(), "out_item", kernel) + include_str!("output.wgsl")
    };
    for &(name, float) in inputs {
        let item = format!("{name}_item");
        wgsl = if float == FloatType::Bf16 {
            u32::alias(&item, &wgsl) + &include_str!("bf16_input.wgsl").replace("INPUT", name)
        } else {
            let declared = param::alias(float.into(), &item, &wgsl);
            declared + &include_str!("input.wgsl").replace("INPUT", name)
        };
    }
    wgsl
}

/// The arithmetic of a kernel that computes in f32, and stores to an `out` of this type.
pub fn arithmetic(out: FloatType) -> Arithmetic {
    let store = match out {
        FloatType::F32 | FloatType::F16 => Rounding::EitherNeighbour,
        // `bf16_output.wgsl` does the rounding itself.
        FloatType::Bf16 => Rounding::Nearest,
    };
    Arithmetic {
        store,
        ..Arithmetic::F32
    }
}
