//! The WGSL through which a kernel reads and writes tensors of any type, as f32.
//!
//! A kernel declares an input `x` as `array<x_item>` and calls `read_x`. It declares `out` as
//! `array<out_item>`, and calls `write_out` and `read_out`.

use gputest_runtime::prelude::*;

use crate::tensor::{ElementType, with_element};

/// `kernel`, with what it needs for `out` and for each of its named `inputs`.
pub fn join(kernel: &str, out: ElementType, inputs: &[(&str, ElementType)]) -> String {
    // The kernel stays first, so that errors give the line numbers of its file.
    let mut wgsl = if out == ElementType::Bf16 {
        [kernel, include_str!("bf16_output.wgsl")].concat()
    } else {
        with_element!(out, T => T::alias("out_item", kernel)) + include_str!("output.wgsl")
    };
    for &(name, r#type) in inputs {
        let item = format!("{name}_item");
        wgsl = if r#type == ElementType::Bf16 {
            u32::alias(&item, &wgsl) + &include_str!("bf16_input.wgsl").replace("INPUT", name)
        } else {
            let declared = with_element!(r#type, T => T::alias(&item, &wgsl));
            declared + &include_str!("input.wgsl").replace("INPUT", name)
        };
    }
    wgsl
}
