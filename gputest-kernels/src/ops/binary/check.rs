//! Running the kernel, and judging its result.

use gputest_runtime::prelude::*;

use super::params::{Binary, Operands, Operator};
use super::reference;
use crate::ops::launch::{self, BLOCK};
use crate::ops::slack::ULP;
use crate::param::with_type;
use crate::tensor::{self, Layout, vec4};

#[derive(Clone, Copy, bytemuck::NoUninit)]
#[bytemuck(crate = "bytemuck")]
#[repr(C)]
struct Args {
    shape: [u32; 4],
    a_strides: [u32; 4],
    b_shape: [u32; 4],
    b_strides: [u32; 4],
    b_offset: u32,
    b_step: u32,
    operands: u32,
    multiply: u32,
}

impl Binary {
    /// The kernel.
    pub const WGSL: &str = include_str!("binary.wgsl");

    /// Runs `wgsl` in the kernel's place, and judges its result.
    pub fn check(&self, gpu: &Gpu, operator: Operator, wgsl: &str) {
        with_type!(self.r#type, T => self.check_as::<T>(gpu, operator, wgsl));
    }

    fn check_as<T: Number>(&self, gpu: &Gpu, operator: Operator, wgsl: &str) {
        let (operands, nf) = (self.operands(), self.nf);
        let Operands { a: first, b: second, b_offset, b_step } = operands;
        // A long product of anything else would vanish or overflow.
        let range = if operator == Operator::Mul && nf > 1 { 0.9..1.1 } else { -2.0..2.0 };
        let a = tensor::random::<T>(gpu, first.stored, range.clone());
        let apart = (!self.src_overlap).then(|| tensor::random::<T>(gpu, b_step * nf, range));
        let b = apart.as_ref().unwrap_or(&a);
        let result = Layout::dense(first.shape);
        let out = gpu.output::<T>(result.stored).shape(result.row_major());
        let args = Args {
            shape: vec4(first.shape),
            a_strides: vec4(first.strides),
            b_shape: vec4(second.shape),
            b_strides: vec4(second.strides),
            b_offset: b_offset as u32,
            b_step: b_step as u32,
            operands: nf as u32,
            multiply: (operator == Operator::Mul).into(),
        };
        let kernel = launch::kernel::<T>(gpu, wgsl);
        let kernel = kernel.bind(&a).bind(b).bind(&out).uniform(&args);
        let bytes = (a.len() + b_step * nf + out.len()) * size_of::<T>();
        launch::dispatch(gpu, &kernel, result.stored.div_ceil(BLOCK), bytes);

        let (a, b) = (a.host(), b.host());
        let expected = match operator {
            Operator::Add => reference::fold(&operands, nf, a, b, |a, b| a + b),
            Operator::Mul => reference::fold(&operands, nf, a, b, |a, b| a * b),
        };
        if nf > 1 && operator == Operator::Add {
            let magnitudes = reference::fold(&operands, nf, a, b, |a, b| a.abs() + b.abs());
            return out.assert_close_each(expected, |index| {
                Tolerance::sum::<f32>(nf + 1, magnitudes[index]).flushing()
            });
        }
        // One result is rounded to either neighbour, and rounding that again to f16 is no worse.
        let chain = if nf > 1 { (1.0 + ULP).powi(nf as i32) - 1.0 } else { 0.0 };
        out.assert_close(expected, (Tolerance::ulps(1) + Tolerance::relative(chain)).flushing());
    }
}
