//! Running the kernel, and judging its result.

use gputest_runtime::prelude::*;

use super::params::{Binary, Operands, Operator};
use super::reference;
use crate::ops::access;
use crate::ops::destination::Destination;
use crate::ops::launch::{self, BLOCK};
use crate::ops::slack::{self, ULP};
use crate::tensor::{self, ElementType, Layout, TensorElement, vec4, with_element};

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
    pub fn wgsl(&self) -> String {
        let inputs = [("a", self.r#type), ("b", self.second_type())];
        access::join(include_str!("binary.wgsl"), self.r#type, &inputs)
    }

    /// Runs `wgsl` in the kernel's place, and judges its result.
    pub fn check(&self, gpu: &Gpu, operator: Operator, wgsl: &str) {
        with_element!(self.r#type, T => {
            with_element!(self.second_type(), B => self.check_as::<T, B>(gpu, operator, wgsl))
        });
    }

    fn check_as<T: TensorElement, B: Number>(&self, gpu: &Gpu, operator: Operator, wgsl: &str) {
        let (operands, nf) = (self.operands(), self.nf);
        let Operands {
            a: first,
            b: second,
            b_offset,
            b_step,
        } = operands;
        // A long product of anything else would vanish or overflow.
        let range = if operator == Operator::Mul && nf > 1 {
            0.9..1.1
        } else {
            -2.0..2.0
        };
        let a = tensor::random::<T>(gpu, first.stored, range.clone());
        let apart = (!self.src_overlap).then(|| tensor::random::<B>(gpu, b_step * nf, range));
        let result = Layout::dense(first.shape);
        let out = Destination::<T>::new(gpu, result);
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
        let kernel = launch::kernel(gpu, wgsl).bind(&a);
        let (kernel, b) = match &apart {
            Some(b) => (kernel.bind(b), b.host()),
            // Overlapping operands have one type.
            None => (kernel.bind(&a), bytemuck::cast_slice::<T, B>(a.host())),
        };
        let kernel = out.bind_to(kernel).uniform(&args);
        let bytes = (a.len() + result.stored) * size_of::<T>() + b_step * nf * size_of::<B>();
        launch::dispatch(gpu, &kernel, result.stored.div_ceil(BLOCK), bytes);

        let a = a.host();
        let expected = match operator {
            Operator::Add => reference::fold(&operands, nf, a, b, |a, b| a + b),
            Operator::Mul => reference::fold(&operands, nf, a, b, |a, b| a * b),
        };
        if nf > 1 && operator == Operator::Add {
            let magnitudes = reference::fold(&operands, nf, a, b, |a, b| a.abs() + b.abs());
            let roundings = (nf + 1) as f64 * ULP;
            return out.assert_close_each(expected, |index| {
                slack::once_stored::<T>(magnitudes[index] * roundings / (1.0 - roundings), 0.0)
            });
        }
        // One result is rounded to either neighbour, and rounding that again to f16 is no worse, so
        // the store's 1 ULP covers both. The half ULP of bf16 does not.
        let is_covered = nf == 1 && T::TYPE != ElementType::Bf16;
        let chain = if is_covered {
            0.0
        } else {
            (1.0 + ULP).powi(nf as i32) - 1.0
        };
        out.assert_close_each(expected, |_| slack::once_stored::<T>(0.0, chain));
    }
}
