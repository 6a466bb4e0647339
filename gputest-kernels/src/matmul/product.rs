//! Running a product on the device, and judging it.

use gputest_runtime::prelude::*;

use super::reference;
use crate::tensor::{self, Layout, Shape, Type, repeated, vec4, with_type};

/// The side of the square of the output that one workgroup computes.
const TILE: usize = 32;

/// The largest magnitude in the inputs whose product is exact.
const LARGEST_INTEGER: usize = 4;

/// Up to here, every partial sum of those inputs is an integer that f32 holds.
const MAX_K: usize = (1 << f32::MANTISSA_DIGITS) / (LARGEST_INTEGER * LARGEST_INTEGER);

/// The parameters of `MUL_MAT`. A has `m` rows of `k`, B has `n` rows of `k`, and the output has
/// `n` rows of `m`, in f32.
#[derive(Clone, Copy, Debug, Params)]
pub struct MulMat {
    /// Of A.
    pub type_a: Type,
    /// Of B.
    pub type_b: Type,
    /// The rows of A.
    pub m: usize,
    /// The rows of B.
    pub n: usize,
    /// The terms of each sum.
    pub k: usize,
    /// A's two batch sizes.
    pub bs: [usize; 2],
    /// How many batches of B share each of A, on the two batch axes.
    pub nr: [usize; 2],
    /// The order in which both inputs store their axes, the innermost first.
    pub per: Shape,
    /// Both inputs are views into rows of `(v + 1) * k`.
    #[param(default = 0)]
    pub v: usize,
}

#[derive(Clone, Copy, bytemuck::NoUninit)]
#[bytemuck(crate = "bytemuck")]
#[repr(C)]
struct Args {
    out_shape: [u32; 4],
    a_strides: [u32; 4],
    b_strides: [u32; 4],
    repeats: [u32; 2],
    k: u32,
}

impl MulMat {
    /// The kernel.
    pub const WGSL: &str = include_str!("tiled.wgsl");

    /// One dense product in f32.
    pub const fn plain(m: usize, n: usize, k: usize) -> Self {
        let (type_a, type_b) = (Type::F32, Type::F32);
        Self { type_a, type_b, m, n, k, bs: [1, 1], nr: [1, 1], per: Layout::IN_ORDER, v: 0 }
    }

    /// A, B and the output.
    fn layouts(&self) -> [Layout; 3] {
        let Self { m, n, k, bs, nr, per, v, .. } = *self;
        let input = |shape| Layout::view(shape, [v.saturating_add(1), 1, 1, 1], per);
        let batched = |row| repeated([row, n, bs[0], bs[1]], [1, 1, nr[0], nr[1]]);
        [input([k, m, bs[0], bs[1]]), input(batched(k)), Layout::dense(batched(m))]
    }

    pub(super) fn requirements(&self) -> Requirements {
        assert!(self.k <= MAX_K, "k must be at most {MAX_K}, for an exact result in f32");
        let [a, b, out] = self.layouts();
        tensor::requirements(&[(self.type_a, a), (self.type_b, b), (Type::F32, out)])
    }

    /// Runs `wgsl` in the kernel's place, and judges its results.
    pub fn check(&self, gpu: &Gpu, wgsl: &str) {
        with_type!(self.type_a, A => with_type!(self.type_b, B => {
            self.check_rounded::<A, B>(gpu, wgsl);
            self.check_exact::<A, B>(gpu, wgsl);
        }));
    }

    /// On random reals, which show lost precision.
    fn check_rounded<A: Number, B: Number>(&self, gpu: &Gpu, wgsl: &str) {
        let [a_layout, b_layout, _] = self.layouts();
        // Off centre, since long sums of centred terms shrink below their own worst-case bound.
        let a = tensor::random::<A>(gpu, a_layout.stored, -0.5..1.0);
        let b = tensor::random::<B>(gpu, b_layout.stored, -0.5..1.0);
        let out = self.run(gpu, wgsl, &a, &b);
        let (sums, magnitudes) = reference::product((a.host(), a_layout), (b.host(), b_layout));
        out.assert_close_each(sums, |index| Tolerance::sum::<f32>(self.k, magnitudes[index]));
    }

    /// On small integers other than zero, which show one dropped term at any `k`.
    fn check_exact<A: Number, B: Number>(&self, gpu: &Gpu, wgsl: &str) {
        let [a_layout, b_layout, _] = self.layouts();
        let (a, b) = (integers::<A>(gpu, a_layout.stored), integers::<B>(gpu, b_layout.stored));
        let out = self.run(gpu, wgsl, &a, &b);
        out.assert_eq(reference::product((a.host(), a_layout), (b.host(), b_layout)).0);
    }

    /// On terms that f16 holds, whose partial sums overflow it, and whose total is zero.
    pub fn check_f32_sum(type_a: Type, type_b: Type, gpu: &Gpu, wgsl: &str) {
        const K: usize = 4096;
        with_type!(type_a, A => with_type!(type_b, B => {
            let a = gpu.input(&[A::nearest(16.0); K]);
            let b = gpu.input(&[2250.0, 2250.0, -2250.0, -2250.0].map(B::nearest).repeat(K / 4));
            Self::plain(1, 1, K).run(gpu, wgsl, &a, &b).assert_eq([0_f32]);
        }));
    }

    fn run<A: Number, B: Number>(
        &self,
        gpu: &Gpu,
        wgsl: &str,
        a: &Input<A>,
        b: &Input<B>,
    ) -> Output<f32> {
        let [a_layout, b_layout, result] = self.layouts();
        let out = gpu.output(result.stored).shape(result.row_major());
        let args = Args {
            out_shape: vec4(result.shape),
            a_strides: vec4(a_layout.strides),
            b_strides: vec4(b_layout.strides),
            repeats: self.nr.map(|times| times as u32),
            k: self.k as u32,
        };
        let tiles =
            self.m.div_ceil(TILE) * self.n.div_ceil(TILE) * result.shape[2] * result.shape[3];
        let kernel = tensor::kernel(gpu, &[("A", A::TYPE_NAME), ("B", B::TYPE_NAME)], wgsl);
        kernel.bind(a).bind(b).bind(&out).uniform(&args).dispatch(tensor::grid(tiles));
        out
    }
}

fn integers<T: Number>(gpu: &Gpu, len: usize) -> Input<T> {
    let mut rng = gpu.rng();
    let draw = |_| T::nearest((rng.below(LARGEST_INTEGER) + 1) as f64 * [1.0, -1.0][rng.below(2)]);
    gpu.input(&Vec::from_iter((0..len).map(draw)))
}
