//! `ROPE`: rotary position embedding.

use std::f64::consts::TAU;

use gputest_runtime::prelude::*;

use crate::tensor::{self, Layout, Shape, Type, vec4, with_type};

const WORKGROUP: usize = 64;

/// Pair `i` of `n_dims / 2` turns by `BASE^(-2i / n_dims)` radians for each position.
const BASE: f64 = 10_000.0;

/// The largest `n_ctx * fs`. Past it, the error that WGSL allows in an angle could hide a fault.
const MAX_ANGLE: f64 = 32_768.0;

/// Which elements of a head are rotated together. Names give ggml's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
pub enum Mode {
    /// Neighbours.
    #[param(name = "0")]
    Normal,
    /// Each element in the first half of the rotated width, and its twin in the second.
    #[param(name = "2")]
    Neox,
}

/// The parameters of `ROPE`.
#[derive(Clone, Copy, Debug, Params)]
pub struct Rope {
    /// Of the input and the result.
    pub r#type: Type,
    /// Head size, heads, tokens and batch.
    pub ne_a: Shape,
    /// How many of a head's elements are rotated. The rest are copied.
    pub n_dims: usize,
    /// How they are paired.
    pub mode: Mode,
    /// Each token's position is drawn below this.
    pub n_ctx: u32,
    /// Scales every angle.
    pub fs: f32,
    /// YaRN's extrapolation factor.
    pub ef: f32,
    /// Scales every rotated element.
    pub af: f32,
    /// Whether each pair's angle is divided by a random factor of its own.
    pub ff: bool,
    /// 1 makes the input a view into a larger tensor.
    pub v: u8,
}

#[gputest(name("ROPE"), cases(cases()), requires_with(Rope::requirements))]
fn rope(gpu: &Gpu, rope: &Rope) {
    rope.check(gpu, Rope::WGSL);
}

fn cases() -> impl Iterator<Item = Case<Rope>> {
    let in_every_form = |cases: Vec<Rope>| {
        let modes = |case| [Mode::Normal, Mode::Neox].map(|mode| Rope { mode, ..case });
        let types = |case| [Type::F32, Type::F16].map(|r#type| Rope { r#type, ..case });
        cases.into_iter().flat_map(modes).flat_map(types)
    };
    let partial = Rope::plain([80, 3, 5, 2], 20);
    let smoke = vec![Rope::plain([128, 4, 3, 1], 128), partial];
    let extended = vec![
        Rope::plain([2, 1, 7, 1], 2),
        Rope::plain([130, 3, 2, 1], 130),
        Rope { fs: 0.25, ..partial },
        Rope { af: 1.5, ..partial },
        Rope { ff: true, ..partial },
        Rope { v: 1, ..partial },
    ];
    let regression = vec![
        Rope::plain([64, 71, 2, 1], 64),
        Rope::plain([256, 8, 33, 1], 64),
        Rope::plain([6, 1, 300, 3], 2),
        Rope { n_ctx: 1, ..partial },
        Rope { n_ctx: 32_768, ..partial },
        Rope { fs: 1.75, af: 0.75, ff: true, v: 1, ..partial },
    ];
    // 65,568 workgroups, which one row of a dispatch cannot hold.
    let large = Rope { mode: Mode::Neox, ..Rope::plain([128, 32, 2049, 1], 128) };
    let regression = in_every_form(regression).chain([large]);
    tensor::tiers(in_every_form(smoke), in_every_form(extended), regression)
}

#[derive(Clone, Copy, bytemuck::NoUninit)]
#[bytemuck(crate = "bytemuck")]
#[repr(C)]
struct Args {
    shape: [u32; 4],
    x_strides: [u32; 4],
    pairs: u32,
    neox: u32,
    first_rate: f32,
    log2_ratio: f32,
    magnitude: f32,
}

impl Rope {
    /// The kernel.
    pub const WGSL: &str = include_str!("rope.wgsl");

    /// In f32 and the normal mode, with nothing scaled.
    pub const fn plain(ne_a: Shape, n_dims: usize) -> Self {
        let (r#type, mode) = (Type::F32, Mode::Normal);
        Self { r#type, ne_a, n_dims, mode, n_ctx: 512, fs: 1.0, ef: 0.0, af: 1.0, ff: false, v: 0 }
    }

    /// The input and the result.
    fn layouts(&self) -> [Layout; 2] {
        let larger = if self.v == 1 { [2, 4, 3, 1] } else { [1; 4] };
        [Layout::view(self.ne_a, larger, Layout::IN_ORDER), Layout::dense(self.ne_a)]
    }

    fn requirements(&self) -> Requirements {
        let Self { ne_a: [head, _, tokens, _], n_dims, n_ctx, fs, ef, af, v, .. } = *self;
        assert!(ef == 0.0, "YaRN is not supported: ef must be 0");
        assert!(v <= 1, "v must be 0, or 1 for a strided view");
        assert!(head.is_multiple_of(2), "the head size, ne_a[0], must be even");
        assert!(
            n_dims.is_multiple_of(2) && (2..=head).contains(&n_dims),
            "n_dims must be even, and from 2 to the head size"
        );
        assert!((1..=1 << 24).contains(&n_ctx), "n_ctx must be from 1 to 2^24, as f32 can count");
        let scales = 1.0 / 1024.0..=1024.0;
        assert!(scales.contains(&fs) && scales.contains(&af), "fs and af must be 1/1024 to 1024");
        assert!(
            f64::from(n_ctx) * f64::from(fs) <= MAX_ANGLE,
            "n_ctx * fs must be at most {MAX_ANGLE}: larger angles are too inexact in f32 to judge"
        );
        let [x, out] = self.layouts().map(|layout| (self.r#type, layout));
        let words = |len| (Type::F32, Layout::dense([len, 1, 1, 1]));
        tensor::requirements(&[x, words(tokens), words(n_dims / 2), out])
    }

    /// Runs `wgsl` in the kernel's place, and judges its result.
    pub fn check(&self, gpu: &Gpu, wgsl: &str) {
        with_type!(self.r#type, T => self.check_as::<T>(gpu, wgsl));
    }

    fn check_as<T: Number>(&self, gpu: &Gpu, wgsl: &str) {
        let ([input, result], pairs) = (self.layouts(), self.n_dims / 2);
        let x = tensor::random::<T>(gpu, input.stored, -1.0..1.0);
        let positions = gpu.random::<u32>(self.ne_a[2], 0.0..self.n_ctx.into());
        let factors =
            if self.ff { gpu.random(pairs, 0.9..1.1) } else { gpu.input(&vec![1_f32; pairs]) };
        let out = gpu.output::<T>(result.stored).shape(result.row_major());
        let args = Args {
            shape: vec4(input.shape),
            x_strides: vec4(input.strides),
            pairs: pairs as u32,
            neox: (self.mode == Mode::Neox).into(),
            first_rate: (f64::from(self.fs) / TAU) as f32,
            log2_ratio: (-BASE.log2() / pairs as f64) as f32,
            magnitude: self.af,
        };
        let kernel = tensor::kernel(gpu, &[("T", T::TYPE_NAME)], wgsl);
        let kernel = kernel.bind(&x).bind(&positions).bind(&factors).bind(&out).uniform(&args);
        kernel.dispatch(tensor::grid((result.stored / 2).div_ceil(WORKGROUP)));

        let (expected, errors) = self.reference(x.host(), positions.host(), factors.host());
        out.assert_close_each(expected, |index| {
            if index % self.ne_a[0] < self.n_dims {
                (Tolerance::absolute(errors[index]) + Tolerance::ulps(1)).flushing()
            } else {
                Tolerance::exact()
            }
        });
    }

    /// Each element of the result, and how far off it may be before it is stored.
    fn reference<T: Number>(
        &self,
        x: &[T],
        positions: &[u32],
        factors: &[f32],
    ) -> (Vec<f64>, Vec<f64>) {
        let ([input, _], scale) = (self.layouts(), f64::from(self.af));
        let frequency = |pair: usize| BASE.powf(-2.0 * pair as f64 / self.n_dims as f64);
        let frequencies: Vec<_> = (0..self.n_dims / 2).map(frequency).collect();
        let (mut expected, mut errors) = (Vec::new(), Vec::new());
        for start in input.rows() {
            let mut head = input.row(x, start);
            let mut error = vec![0.0; head.len()];
            let position = f64::from(positions[start[2]]) * f64::from(self.fs);
            for (pair, &frequency) in frequencies.iter().enumerate() {
                let (re, im) = match self.mode {
                    Mode::Normal => (2 * pair, 2 * pair + 1),
                    Mode::Neox => (pair, pair + self.n_dims / 2),
                };
                let angle = position * frequency / f64::from(factors[pair]);
                error[re] =
                    scale * (head[re].abs() + head[im].abs()) * wave_error(angle, frequency);
                error[im] = error[re];
                let (sin, cos) = angle.sin_cos();
                (head[re], head[im]) = (
                    scale * (head[re] * cos - head[im] * sin),
                    scale * (head[re] * sin + head[im] * cos),
                );
            }
            expected.append(&mut head);
            errors.append(&mut error);
        }
        (expected, errors)
    }
}

/// The error that WGSL allows in the sine or cosine of `angle`, with the rounding of its use.
fn wave_error(angle: f64, frequency: f64) -> f64 {
    let (epsilon, exponent) = (f64::from(f32::EPSILON), -frequency.log2());
    // In ULPs: exp2's own 3 + 2|x|; two roundings of x, which exp2 scales by under |x| each; 2.5 for
    // the division; and a rounded rate, a rounded 2 pi and three products.
    let angle_ulps = (3.0 + 2.0 * exponent) + 2.0 * exponent + 2.5 + 5.0;
    // A sine moves no faster than its angle. Then its own 2^-11, two products and a sum.
    angle * angle_ulps * epsilon + 2_f64.powi(-11) + 3.0 * epsilon
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_mode_rotates_its_own_pairs() {
        // At position 100, the two pairs turn by 100 and by 1.
        let ((sin_100, cos_100), (sin_1, cos_1)) = (100_f64.sin_cos(), 1_f64.sin_cos());
        for (mode, x, expected) in [
            (Mode::Normal, [1, 0, 0, 1, 7, 8], [cos_100, sin_100, -sin_1, cos_1, 7.0, 8.0]),
            (Mode::Neox, [1, 0, 0, 1, 7, 8], [cos_100, -sin_1, sin_100, cos_1, 7.0, 8.0]),
        ] {
            let rope = Rope { mode, ..Rope::plain([6, 1, 1, 1], 4) };
            let (found, _) = rope.reference(&x, &[100], &[1.0; 2]);
            assert!(
                std::iter::zip(found, expected).all(|(a, b)| (a - b).abs() < 1e-14),
                "{mode:?}"
            );
        }
    }

    #[test]
    fn unsupported_values_are_refused() {
        let fine = Rope::plain([8, 1, 1, 1], 8);
        assert_eq!(fine.requirements(), Requirements::new());
        for rope in [
            Rope { ef: 0.5, ..fine },
            Rope { v: 2, ..fine },
            Rope { n_dims: 10, ..fine },
            Rope { n_dims: 3, ..fine },
            Rope { n_ctx: 0, ..fine },
            Rope { fs: 128.0, ..fine },
            Rope { af: f32::NAN, ..fine },
            Rope::plain([9, 1, 1, 1], 8),
        ] {
            assert!(std::panic::catch_unwind(|| rope.requirements()).is_err(), "{rope:?}");
        }
    }
}
