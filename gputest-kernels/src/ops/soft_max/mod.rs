//! `SOFT_MAX`: the softmax of each row, with an additive mask, ALiBi and attention sinks.

mod cases;
mod reference;

use gputest_runtime::prelude::*;

use super::operand::View;
use super::reduce;
use crate::tensor::{self, Layout, Shape, Type, repeated, vec4, with_type};

/// Rows take these offsets in turn. They cancel, but only for a kernel that subtracts the peak.
const ROW_OFFSETS: [f64; 5] = [0.0, 0.0, 100.0, 0.0, -100.0];

/// Masks an element out. WGSL lets a device assume that there are no infinities.
const HIDDEN: f64 = -10_000.0;

/// In longer rows, most results are subnormal in f16, and a device may store zero for them.
const MAX_F16_ROW: usize = 4096;

/// The parameters of `SOFT_MAX`.
#[derive(Clone, Copy, Debug, Params)]
pub struct SoftMax {
    /// Of the input and the result.
    pub r#type: Type,
    /// The shape of the mask: keys, queries, heads and batch.
    pub ne: Shape,
    /// Whether a mask is added to the logits.
    pub mask: bool,
    /// Whether each head has one more logit, with no output.
    #[param(default = false)]
    pub sinks: bool,
    /// The type of the mask.
    pub m_prec: Type,
    /// How many times the input is as large as `ne` in heads and in batch.
    pub nr23: [usize; 2],
    /// Multiplies the input.
    pub scale: f32,
    /// ALiBi: the heads multiply the mask by slopes down to `2^-max_bias`.
    pub max_bias: f32,
    /// Whether the result replaces the input.
    #[param(default = false)]
    pub inplace: bool,
}

#[gputest(name("SOFT_MAX"), cases(cases::all()), requires_with(SoftMax::requirements))]
fn soft_max(gpu: &Gpu, soft_max: &SoftMax) {
    soft_max.check(gpu, SoftMax::WGSL);
}

#[derive(Clone, Copy, bytemuck::NoUninit)]
#[bytemuck(crate = "bytemuck")]
#[repr(C)]
struct Args {
    mask_shape: [u32; 4],
    mask_strides: [u32; 4],
    masked: u32,
    has_sinks: u32,
    scale: f32,
    max_bias: f32,
}

impl SoftMax {
    /// The kernel.
    pub const WGSL: &str = concat!(
        include_str!("soft_max.wgsl"),
        include_str!("../operand.wgsl"),
        include_str!("../reduce.wgsl")
    );

    /// In f32, with no mask, sinks or scale.
    pub const fn plain(ne: Shape) -> Self {
        Self {
            r#type: Type::F32,
            ne,
            mask: false,
            sinks: false,
            m_prec: Type::F32,
            nr23: [1, 1],
            scale: 1.0,
            max_bias: 0.0,
            inplace: false,
        }
    }

    fn view(&self) -> View {
        let shape = repeated(self.ne, [1, 1, self.nr23[0], self.nr23[1]]);
        View::new(shape, shape, 0, self.inplace)
    }

    fn requirements(&self) -> Requirements {
        let Self { r#type, ne, mask, m_prec, scale, max_bias, .. } = *self;
        assert!((1.0 / 256.0..=256.0).contains(&scale), "scale must be from 1/256 to 256");
        assert!((0.0..=64.0).contains(&max_bias), "max_bias must be from 0 to 64");
        assert!(mask || max_bias == 0.0, "max_bias scales the mask, so it needs mask=1");
        assert!(
            r#type == Type::F32 || ne[0] <= MAX_F16_ROW,
            "a row of f16 is at most {MAX_F16_ROW} long: past that, most results are subnormal"
        );
        reduce::assert_fits(ne[0]);
        let view = self.view();
        let mut other = vec![(Type::F32, Layout::dense([view.layout.shape[2], 1, 1, 1]))];
        other.extend(mask.then(|| (m_prec, Layout::dense(ne))));
        view.requirements(r#type, &other)
    }

    /// Runs `wgsl` in the kernel's place, and judges its result.
    pub fn check(&self, gpu: &Gpu, wgsl: &str) {
        let mask_type = if self.mask { self.m_prec } else { Type::F32 };
        with_type!(self.r#type, T => with_type!(mask_type, M => self.check_as::<T, M>(gpu, wgsl)));
    }

    fn check_as<T: Number, M: Number>(&self, gpu: &Gpu, wgsl: &str) {
        let (view, mask_layout, mut rng) = (self.view(), Layout::dense(self.ne), gpu.rng());
        let ([width, _, heads, _], scale) = (view.layout.shape, f64::from(self.scale));
        // A logit that takes a share of the sum that cannot be missed, however long the row.
        let heavy = (width as f64).ln();
        let operand = view.upload::<T>(gpu, |number, row| {
            let offset = ROW_OFFSETS[number % ROW_OFFSETS.len()];
            row.fill_with(|| (offset + rng.uniform(-4.0..4.0)) / scale);
            if width > reduce::LONG_ROW {
                row[width - 1] = (offset + heavy) / scale;
            }
        });
        let mask = gpu.input(&self.draw_mask::<M>(&mut rng));
        let sinks = gpu.random::<f32>(heads, heavy - 1.0..heavy + 3.0);
        let args = Args {
            mask_shape: vec4(mask_layout.shape),
            mask_strides: vec4(mask_layout.strides),
            masked: self.mask.into(),
            has_sinks: self.sinks.into(),
            scale: self.scale,
            max_bias: self.max_bias,
        };
        let kernel = operand.kernel(gpu, &[("M", M::TYPE_NAME)], wgsl);
        let kernel = kernel.bind(&mask).bind(&sinks).uniform(&args);
        reduce::dispatch(
            gpu,
            kernel,
            view.layout.shape,
            operand.bytes() + size_of_val(mask.host()),
        );

        let slopes = reference::slopes(heads, self.max_bias.into());
        operand.judge(|[_, query, head, batch], row, slacks| {
            let start = [0, query, head % self.ne[2], batch % self.ne[3]];
            let mask =
                if self.mask { mask_layout.row(mask.host(), start) } else { vec![0.0; width] };
            let sink = self.sinks.then(|| sinks.host()[head].into());
            reference::row(scale, (&mask, slopes[head]), sink, row, slacks);
        });
    }

    /// Small biases, with an eighth of the elements hidden, but never the last of a row.
    fn draw_mask<M: Number>(&self, rng: &mut Rng) -> Vec<M> {
        let len = if self.mask { Layout::dense(self.ne).stored } else { 0 };
        let mut mask = vec![M::default(); len];
        for row in mask.chunks_mut(self.ne[0]) {
            row.fill_with(|| tensor::normal(rng.uniform(-2.0..2.0)));
            for _ in 0..row.len() / 8 {
                row[rng.below(row.len() - 1)] = M::nearest(HIDDEN);
            }
        }
        mask
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn impossible_values_are_refused() {
        let fine = SoftMax::plain([5000, 2, 2, 1]);
        crate::ops::assert_refused(
            SoftMax::requirements,
            &[
                (SoftMax { scale: 0.0, ..fine }, "scale must"),
                (SoftMax { mask: true, max_bias: f32::NAN, ..fine }, "max_bias must"),
                (SoftMax { max_bias: 8.0, ..fine }, "needs mask=1"),
                (SoftMax { r#type: Type::F16, ..fine }, "subnormal"),
                (SoftMax { nr23: [0, 1], ..fine }, "empty"),
                (SoftMax { nr23: [usize::MAX, 2], ..fine }, "2^30"),
            ],
        );
    }
}
