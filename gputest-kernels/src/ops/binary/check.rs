//! Running the kernel, and judging its result.

use gputest_runtime::prelude::*;

use super::params::{Binary, Operands, Operator};
use super::reference;
use crate::ops::launch::{self, BLOCK};
use crate::ops::{access, buffers};
use crate::tensor::{self, vec4};

/// The uniform that `binary.wgsl` declares.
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

/// Runs the kernel of one `ADD` or `MUL` case, and judges its result.
pub struct BinaryCheck {
    binary: Binary,
    operator: Operator,
}

impl BinaryCheck {
    /// Checks `operator` on operands with these parameters.
    pub fn new(binary: Binary, operator: Operator) -> Self {
        Self { binary, operator }
    }

    /// The kernel's source.
    pub fn wgsl(&self) -> String {
        let binary = &self.binary;
        let inputs = [("a", binary.r#type), ("b", binary.second_type())];
        access::join(include_str!("binary.wgsl"), binary.r#type, &inputs)
    }

    /// Runs `wgsl` in the kernel's place, and judges its result.
    pub fn check(&self, gpu: &Gpu, wgsl: &str) {
        let binary = &self.binary;
        let operator = self.operator;
        let operands = binary.operands();
        // A long product of anything else would vanish or overflow.
        let range = if operator == Operator::Mul && binary.nf > 1 {
            0.9..1.1
        } else {
            -2.0..2.0
        };
        let first = tensor::random(&mut gpu.rng(), operands.first, range.clone());
        let first_buffer = buffers::input(gpu, &first);
        let mut kernel = first_buffer.bind_to(launch::kernel(gpu, wgsl));
        let second;
        if binary.src_overlap {
            second = first.clone().view(operands.second);
            kernel = first_buffer.bind_to(kernel);
        } else {
            second = tensor::random(&mut gpu.rng(), operands.second, range);
            kernel = buffers::input(gpu, &second).bind_to(kernel);
        }
        let result = operands.first.without_gaps();
        let out = buffers::output(gpu, result);
        let kernel = out.bind_to(kernel).uniform(&args(&operands, operator));
        let bytes = operands.first.buffer_size + operands.step * operands.chain + result.bytes();
        launch::dispatch(gpu, &kernel, result.len().div_ceil(BLOCK), bytes);

        let arithmetic = access::arithmetic(binary.r#type);
        out.assert_matches(reference::expected(
            arithmetic,
            operator,
            &operands,
            [first, second],
        ));
    }
}

fn args(operands: &Operands, operator: Operator) -> Args {
    let Operands { first, second, .. } = operands;
    Args {
        shape: vec4(first.shape),
        a_strides: first.kernel_strides(),
        b_shape: vec4(second.shape),
        b_strides: second.kernel_strides(),
        b_offset: second.kernel_offset(),
        b_step: (operands.step / second.element.alignment()) as u32,
        operands: operands.chain as u32,
        multiply: (operator == Operator::Mul).into(),
    }
}
