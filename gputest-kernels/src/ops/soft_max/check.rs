//! Running the kernel, and judging its result.

use gputest_runtime::prelude::*;

use super::params::SoftMax;
use super::reference;
use crate::ops::{access, reduce};
use crate::tensor::{self, Layout, TensorElement, vec4, with_element};

/// Rows take these offsets in turn. They cancel, but only for a kernel that subtracts the peak.
const ROW_OFFSETS: [f64; 5] = [0.0, 0.0, 100.0, 0.0, -100.0];

/// Masks an element out. WGSL lets a device assume that there are no infinities.
const HIDDEN: f64 = -10_000.0;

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
    pub fn wgsl(&self) -> String {
        let kernel = concat!(
            include_str!("soft_max.wgsl"),
            include_str!("../operand.wgsl"),
            include_str!("../reduce.wgsl")
        );
        access::join(
            kernel,
            self.r#type,
            &[("x", self.r#type), ("mask", self.mask_type())],
        )
    }

    /// Runs `wgsl` in the kernel's place, and judges its result.
    pub fn check(&self, gpu: &Gpu, wgsl: &str) {
        let mask_type = self.mask_type();
        with_element!(self.r#type, T => with_element!(mask_type, M => self.check_as::<T, M>(gpu, wgsl)));
    }

    fn check_as<T: TensorElement, M: Number>(&self, gpu: &Gpu, wgsl: &str) {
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
        let kernel = operand.kernel(gpu, wgsl);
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
            let mask = if self.mask {
                mask_layout.row(mask.host(), start)
            } else {
                vec![0.0; width]
            };
            let sink = self.sinks.then(|| sinks.host()[head].into());
            reference::row(scale, (&mask, slopes[head]), sink, row, slacks);
        });
    }

    /// Small biases, with an eighth of the elements hidden, but never the last of a row.
    fn draw_mask<M: Number>(&self, rng: &mut Rng) -> Vec<M> {
        let len = if self.mask {
            Layout::dense(self.ne).stored
        } else {
            0
        };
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
