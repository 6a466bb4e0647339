//! Running the kernel, and judging its result.

use gputest_runtime::prelude::*;

use super::params::SoftMax;
use super::reference::{self, Head};
use crate::ops::{access, buffers, reduce};
use crate::param::FloatType;
use crate::tensor::{Layout, Tensor, vec4};

/// Rows take these offsets in turn. They cancel, but only for a kernel that subtracts the peak.
const ROW_OFFSETS: [f64; 5] = [0.0, 0.0, 100.0, 0.0, -100.0];

/// Masks an element out. WGSL lets a device assume that there are no infinities.
const HIDDEN: f64 = -10_000.0;

/// The uniform that `soft_max.wgsl` declares.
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

/// Runs the kernel of one `SOFT_MAX` case, and judges its result.
pub struct SoftMaxCheck {
    soft_max: SoftMax,
}

impl SoftMaxCheck {
    /// Checks the case with these parameters.
    pub fn new(soft_max: SoftMax) -> Self {
        Self { soft_max }
    }

    /// The kernel's source.
    pub fn wgsl(&self) -> String {
        let soft_max = &self.soft_max;
        let kernel = concat!(
            include_str!("soft_max.wgsl"),
            include_str!("../view.wgsl"),
            include_str!("../reduce.wgsl")
        );
        access::join(
            kernel,
            soft_max.r#type,
            &[("x", soft_max.r#type), ("mask", soft_max.mask_type())],
        )
    }

    /// Runs `wgsl` in the kernel's place, and judges its result.
    pub fn check(&self, gpu: &Gpu, wgsl: &str) {
        let soft_max = &self.soft_max;
        let view = soft_max.view();
        let [width, _, heads, _] = view.layout.shape;
        let scale = f64::from(soft_max.scale);
        // A logit that takes a share of the sum that cannot be missed, however long the row.
        let heavy = (width as f64).ln();
        let mut rng = gpu.rng();
        let uploaded = view.upload(gpu, |number, row| {
            let offset = ROW_OFFSETS[number % ROW_OFFSETS.len()];
            row.fill_with(|| (offset + rng.uniform(-4.0..4.0)) / scale);
            if width > reduce::LONG_ROW {
                row[width - 1] = (offset + heavy) / scale;
            }
        });
        let mask = self.draw_mask(&mut rng);
        let mut bytes = view.bytes();
        let mask_buffer = match &mask {
            Some(mask) => {
                bytes += mask.layout().bytes();
                buffers::input(gpu, mask)
            }
            None => Box::new(gpu.input::<f32>(&[])),
        };
        let sinks = gpu.random::<f32>(heads, heavy - 1.0..heavy + 3.0);
        let kernel = mask_buffer.bind_to(uploaded.kernel(gpu, wgsl));
        let kernel = kernel.bind(&sinks).uniform(&self.args());
        reduce::dispatch(gpu, kernel, view.layout.shape, bytes);

        let arithmetic = reduce::arithmetic(soft_max.r#type, width);
        let slopes = reference::slopes(arithmetic, heads, soft_max.max_bias.into());
        let mut mask_row = vec![0.0; width];
        uploaded.judge(arithmetic, |[_, query, head, batch], row| {
            if let Some(mask) = &mask {
                let repeated = [0, query, head % soft_max.ne[2], batch % soft_max.ne[3]];
                mask.read_row(repeated, &mut mask_row);
            }
            let sink = if soft_max.sinks {
                Some(sinks.host()[head].into())
            } else {
                None
            };
            let head = Head {
                scale,
                slope: slopes[head],
                sink,
            };
            reference::soft_max(arithmetic, head, &mask_row, row);
        });
    }

    fn args(&self) -> Args {
        let soft_max = &self.soft_max;
        // Strides count elements, so any type gives the same ones.
        let mask = Layout::dense(FloatType::F32, soft_max.ne);
        Args {
            mask_shape: vec4(mask.shape),
            mask_strides: mask.kernel_strides(),
            masked: soft_max.mask.into(),
            has_sinks: soft_max.sinks.into(),
            scale: soft_max.scale,
            max_bias: soft_max.max_bias,
        }
    }

    /// Small biases, with an eighth of the elements hidden, but never the last of a row.
    fn draw_mask(&self, rng: &mut Rng) -> Option<Tensor> {
        let soft_max = &self.soft_max;
        if !soft_max.mask {
            return None;
        }
        let mut mask = Tensor::new(Layout::dense(soft_max.m_prec, soft_max.ne));
        mask.write_rows(&mut |_, row| {
            row.fill_with(|| rng.uniform(-2.0..2.0));
            for _ in 0..row.len() / 8 {
                row[rng.below(row.len() - 1)] = HIDDEN;
            }
        });
        Some(mask)
    }
}
