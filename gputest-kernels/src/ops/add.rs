//! `ADD`: the sum of tensors, with broadcasting.

use gputest_runtime::prelude::*;

use crate::tensor::{self, Layout, Shape, Type, repeated, vec4, with_type};

const WORKGROUP: usize = 64;

/// The most operands that one case chains.
const MAX_CHAIN: usize = 1024;

/// The parameters of `ADD`.
#[derive(Clone, Copy, Debug, Params)]
pub struct Add {
    /// Of every operand and of the result.
    pub r#type: Type,
    /// The shape of the second operand.
    pub ne: Shape,
    /// How many times it repeats on each axis to cover the first.
    pub nr: Shape,
    /// How many second operands are added in a chain.
    pub nf: usize,
}

#[gputest(name("ADD"), cases(cases()), requires_with(Add::requirements))]
fn add(gpu: &Gpu, add: &Add) {
    add.check(gpu, Add::WGSL);
}

fn cases() -> impl Iterator<Item = Case<Add>> {
    const ONCE: Shape = [1; 4];
    const ODD: Shape = [7, 5, 3, 2];
    let in_both_types = |shapes: Vec<(Shape, Shape, usize)>| {
        let both = |(ne, nr, nf)| [Type::F32, Type::F16].map(|r#type| Add { r#type, ne, nr, nf });
        shapes.into_iter().flat_map(both)
    };
    let row = |len| ([len, 1, 1, 1], ONCE, 1);
    let smoke = vec![row(65), (ODD, [2, 3, 1, 2], 1)];

    let mut extended = Vec::from([1, 63, 64, 4097].map(row));
    extended.extend(
        [ONCE, [2, 1, 1, 1], [1, 2, 1, 1], [1, 1, 2, 1], [1, 1, 1, 2]].map(|nr| (ODD, nr, 1)),
    );
    // A scalar, a bias for each column and one for each row.
    extended.extend([
        (ONCE, ODD, 1),
        ([96, 1, 1, 1], [1, 33, 2, 1], 1),
        ([1, 33, 1, 1], [96, 1, 1, 1], 1),
    ]);
    extended.push((ODD, [2, 1, 2, 1], 3));

    let full_dispatch = 65_535 * WORKGROUP;
    let mut regression = Vec::from([2, 127, 128, 129, full_dispatch, full_dispatch + 1].map(row));
    regression.extend([2, 8, 16].map(|nf| (ODD, ONCE, nf)));
    regression.extend([
        (ODD, [3, 2, 2, 3], 1),
        ([1, 1, 300, 300], ONCE, 1),
        ([1, 1, 66_000, 1], [65, 1, 1, 1], 1),
    ]);
    tensor::tiers(in_both_types(smoke), in_both_types(extended), in_both_types(regression))
}

#[derive(Clone, Copy, bytemuck::NoUninit)]
#[bytemuck(crate = "bytemuck")]
#[repr(C)]
struct Args {
    a_shape: [u32; 4],
    b_shape: [u32; 4],
    b_strides: [u32; 4],
    operands: u32,
    b_length: u32,
}

impl Add {
    /// The kernel.
    pub const WGSL: &str = include_str!("add.wgsl");

    /// The first operand, which the result is shaped like, and each of the second ones.
    fn layouts(&self) -> [Layout; 2] {
        [Layout::dense(repeated(self.ne, self.nr)), Layout::dense(self.ne)]
    }

    fn requirements(&self) -> Requirements {
        assert!((1..=MAX_CHAIN).contains(&self.nf), "nf must be from 1 to {MAX_CHAIN}");
        let [a, _] = self.layouts();
        let chain = Layout::dense(repeated(self.ne, [1, 1, 1, self.nf]));
        tensor::requirements(&[a, chain, a].map(|layout| (self.r#type, layout)))
    }

    /// Runs `wgsl` in the kernel's place, and judges its result.
    pub fn check(&self, gpu: &Gpu, wgsl: &str) {
        with_type!(self.r#type, T => self.check_as::<T>(gpu, wgsl));
    }

    fn check_as<T: Number>(&self, gpu: &Gpu, wgsl: &str) {
        let [first, second] = self.layouts();
        let a = tensor::random::<T>(gpu, first.stored, -1.0..1.0);
        let b = tensor::random::<T>(gpu, second.stored * self.nf, -1.0..1.0);
        let out = gpu.output::<T>(first.stored).shape(first.row_major());
        let args = Args {
            a_shape: vec4(first.shape),
            b_shape: vec4(second.shape),
            b_strides: vec4(second.strides),
            operands: self.nf as u32,
            b_length: second.stored as u32,
        };
        let kernel = tensor::kernel(gpu, &[("T", T::TYPE_NAME)], wgsl);
        let grid = tensor::grid(first.stored.div_ceil(WORKGROUP));
        kernel.bind(&a).bind(&b).bind(&out).uniform(&args).dispatch(grid);

        let sums = self.reference(a.host(), b.host(), |term| term);
        if self.nf == 1 {
            // WGSL rounds a sum to either neighbour, and rounding that again to f16 is no worse.
            return out.assert_close(sums, Tolerance::ulps(1).flushing());
        }
        let magnitudes = self.reference(a.host(), b.host(), f64::abs);
        out.assert_close_each(sums, |index| {
            Tolerance::sum::<f32>(self.nf + 1, magnitudes[index]).flushing()
        });
    }

    /// The sum of `term` of each operand, with the second ones tiled to the first's shape.
    fn reference<T: Number>(&self, a: &[T], b: &[T], term: impl Fn(f64) -> f64) -> Vec<f64> {
        let mut sums: Vec<_> = a.iter().map(|a| term(a.widen())).collect();
        for operand in b.chunks(b.len() / self.nf) {
            let (mut tiled, mut block) = (operand.to_vec(), 1);
            for (size, times) in std::iter::zip(self.ne, self.nr) {
                tiled = tiled.chunks(block * size).flat_map(|run| run.repeat(times)).collect();
                block *= size * times;
            }
            std::iter::zip(&mut sums, tiled).for_each(|(sum, b)| *sum += term(b.widen()));
        }
        sums
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn broadcasting_repeats_the_whole_operand() {
        let add = Add { r#type: Type::F32, ne: [2, 2, 1, 1], nr: [2, 1, 2, 1], nf: 2 };
        let sums = add.reference(&[100; 16], &[1, 2, 3, 4, 10, 20, 30, 40], |term| term);
        assert_eq!(sums, [111.0, 122.0, 111.0, 122.0, 133.0, 144.0, 133.0, 144.0].repeat(2));
    }
}
