//! `ADD` and `MUL`: tensors combined element by element, with broadcasting.

mod cases;
mod reference;

use gputest_runtime::prelude::*;

use super::{BLOCK, ULP};
use crate::tensor::{self, Layout, Shape, Type, repeated, vec4, with_type};

/// The most operands that one case chains. A product of so many stays within f16.
const MAX_CHAIN: usize = 64;

/// The order in which `perm1` stores a second operand's axes, the innermost first.
const PERMUTED: Shape = [1, 2, 0, 3];

/// What is done with each pair of elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// `ADD`.
    Add,
    /// `MUL`.
    Mul,
}

/// The parameters of `ADD` and `MUL`.
#[derive(Clone, Copy, Debug, Params)]
pub struct Binary {
    /// Of every operand and of the result.
    pub r#type: Type,
    /// The shape of the second operand.
    pub ne: Shape,
    /// How many times it repeats on each axis to cover the first.
    pub nr: Shape,
    /// How many second operands are applied in a chain.
    pub nf: usize,
    /// Whether the second operands are permuted views.
    #[param(default = false)]
    pub perm1: bool,
    /// Whether the operands are views of one tensor: two thirds of `ne[3]` each, a third apart.
    #[param(default = false)]
    pub src_overlap: bool,
}

#[gputest(name("ADD"), cases(cases::all()), requires_with(Binary::requirements))]
fn add(gpu: &Gpu, operands: &Binary) {
    operands.check(gpu, Operator::Add, Binary::WGSL);
}

#[gputest(name("MUL"), cases(cases::all()), requires_with(Binary::requirements))]
fn mul(gpu: &Gpu, operands: &Binary) {
    operands.check(gpu, Operator::Mul, Binary::WGSL);
}

/// Where the operands lie.
struct Operands {
    a: Layout,
    /// Each of the second ones.
    b: Layout,
    /// Where the first of those starts in its buffer.
    b_offset: usize,
    /// From each to the next.
    b_step: usize,
}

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

    /// Two dense operands in f32.
    pub const fn plain(ne: Shape, nr: Shape) -> Self {
        Self { r#type: Type::F32, ne, nr, nf: 1, perm1: false, src_overlap: false }
    }

    fn operands(&self) -> Operands {
        let a = Layout::dense(repeated(self.ne, self.nr));
        if self.src_overlap {
            let [x, y, z, w] = self.ne;
            let view = Layout { shape: [x, y, z, 2 * (w / 3)], ..a };
            return Operands { a: view, b: view, b_offset: w / 3 * a.strides[3], b_step: 0 };
        }
        let b = Layout::view(self.ne, [1; 4], if self.perm1 { PERMUTED } else { Layout::IN_ORDER });
        Operands { a, b, b_offset: 0, b_step: b.stored }
    }

    fn requirements(&self) -> Requirements {
        assert!((1..=MAX_CHAIN).contains(&self.nf), "nf must be from 1 to {MAX_CHAIN}");
        if self.src_overlap {
            assert!(
                !self.perm1,
                "perm1 and src_overlap each lay out the second operand: choose one"
            );
            assert!(self.ne[3] >= 3, "src_overlap takes thirds of ne[3], which must be at least 3");
        }
        let Operands { a, .. } = self.operands();
        let chain = || Layout::dense(repeated(self.ne, [1, 1, 1, self.nf]));
        let mut layouts = vec![a, Layout::dense(a.shape)];
        layouts.extend((!self.src_overlap).then(chain));
        super::requirements(&Vec::from_iter(layouts.into_iter().map(|each| (self.r#type, each))))
    }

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
        let kernel = tensor::kernel(gpu, &[("T", T::TYPE_NAME)], wgsl);
        let kernel = kernel.bind(&a).bind(b).bind(&out).uniform(&args);
        let bytes = (a.len() + b_step * nf + out.len()) * size_of::<T>();
        super::dispatch(gpu, &kernel, result.stored.div_ceil(BLOCK), bytes);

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn impossible_values_are_refused() {
        let fine = Binary::plain([4, 3, 2, 2], [1; 4]);
        crate::ops::assert_refused(
            Binary::requirements,
            &[
                (Binary { nf: 0, ..fine }, "nf must"),
                (Binary { nf: MAX_CHAIN + 1, ..fine }, "nf must"),
                (Binary { src_overlap: true, ..fine }, "at least 3"),
                (Binary { src_overlap: true, perm1: true, ..fine }, "choose one"),
                (Binary { nr: [1, 0, 1, 1], ..fine }, "empty"),
                (Binary { nr: [usize::MAX; 4], ..fine }, "2^30"),
            ],
        );
    }
}
