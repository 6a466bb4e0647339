//! The built-in kernels, as one implementation of the ops.

use gputest_runtime::prelude::*;

use super::attention::AttentionTiles;
use super::launch;
use super::shader::Shader;
use crate::conformance::{Arithmetic, ElementType, Op, Operation, ScalarType};
use crate::tensor;
use crate::tuning::Matrices;

/// A case, and the built-in kernel that runs it.
///
/// The check takes the kernel's WGSL, so that the `planted` suite can give it a broken one.
pub struct Builtin<O> {
    op: O,
}

impl<O: Op> Builtin<O> {
    /// The kernel of any op but a matrix product.
    pub fn new(op: &O) -> Self {
        Self { op: *op }
    }

    /// What it needs of a device. Panics at keys that make no sense.
    pub fn requirements(&self) -> Requirements {
        let call = self.op.call();
        if launch::sorts(call.operation) {
            return call.requirements(&[tensor::words(call.input("x").len()); 2]);
        }
        AttentionTiles::requirements(&call).unwrap_or_else(|| call.requirements(&[]))
    }

    /// The source of the kernel that it runs on this device.
    pub fn wgsl(&self, gpu: &Gpu) -> String {
        let call = self.op.call();
        match self.tiles(gpu) {
            Some(_) => Shader::attention_in_tiles().source(&call),
            None => Shader::of(&call).source(&call),
        }
    }

    /// Runs `wgsl` in the kernel's place, and judges its result.
    pub fn check(&self, gpu: &Gpu, wgsl: &str) {
        if let Some(tiles) = self.tiles(gpu) {
            gpu.note("path: cooperative");
            let arithmetic = Arithmetic::F32.rounding_factors_to(ScalarType::F16);
            self.op
                .check(gpu, arithmetic, |call| tiles.run(gpu, call, wgsl));
        } else {
            self.op
                .check(gpu, self.arithmetic(), |call| launch::run(gpu, call, wgsl));
        }
    }

    fn tiles(&self, gpu: &Gpu) -> Option<AttentionTiles> {
        AttentionTiles::new(&self.op.call(), Matrices::best_of(gpu)?)
    }

    fn arithmetic(&self) -> Arithmetic {
        let call = self.op.call();
        let mut arithmetic = Arithmetic::F32;
        if call.output.element == ElementType::BF16 {
            // WGSL has no bf16, so the kernels do that rounding themselves.
            arithmetic = arithmetic.rounding_to_nearest();
        }
        if launch::reduces_rows(call.operation) && call.operation != Operation::Cumsum {
            arithmetic = arithmetic.summing_in_lanes(launch::lanes(call.input("x").shape[0]));
        }
        arithmetic
    }
}
