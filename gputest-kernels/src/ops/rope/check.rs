//! Running the kernel, and judging its result.

use gputest_runtime::prelude::*;

use super::params::Rope;
use super::reference;
use crate::ops::access;
use crate::ops::launch::{self, BLOCK};
use crate::tensor::{TensorElement, vec4, with_element};

#[derive(Clone, Copy, bytemuck::NoUninit)]
#[bytemuck(crate = "bytemuck")]
#[repr(C)]
struct Args {
    sections: [u32; 4],
    mode: u32,
    start: u32,
    pairs: u32,
    log2_ratio: f32,
    freq_scale: f32,
    extrapolation: f32,
    ramp_start: f32,
    ramp_length: f32,
    magnitude: f32,
}

impl Rope {
    /// The kernel.
    pub fn wgsl(&self) -> String {
        let kernel = concat!(include_str!("rope.wgsl"), include_str!("../operand.wgsl"));
        access::join(kernel, self.r#type, &[("x", self.r#type)])
    }

    /// Runs `wgsl` in the kernel's place, and judges its result.
    pub fn check(&self, gpu: &Gpu, wgsl: &str) {
        with_element!(self.r#type, T => self.check_as::<T>(gpu, wgsl));
    }

    fn check_as<T: TensorElement>(&self, gpu: &Gpu, wgsl: &str) {
        let (view, pairs, mut rng) = (self.view(), self.n_dims / 2, gpu.rng());
        let operand = view.upload::<T>(gpu, |_, head| head.fill_with(|| rng.uniform(-1.0..1.0)));
        let positions = self.ne_a[2] * self.positions_per_token();
        let positions = gpu.random::<u32>(positions, 0.0..self.n_ctx.into());
        let factors = if self.ff {
            gpu.random(pairs, 0.9..1.1)
        } else {
            gpu.input(&vec![1_f32; pairs])
        };
        let (ramp_start, ramp_length) = self.ramp();
        let args = Args {
            sections: vec4(self.section_sizes()),
            mode: self.mode as u32,
            start: self.n_offs as u32,
            pairs: pairs as u32,
            log2_ratio: (-2.0 * f64::from(self.freq_base).log2() / self.spectrum()) as f32,
            freq_scale: self.fs,
            extrapolation: self.ef,
            ramp_start,
            ramp_length,
            magnitude: self.af,
        };
        let kernel = operand
            .kernel(gpu, wgsl)
            .bind(&positions)
            .bind(&factors)
            .uniform(&args);
        let workgroups = view.dense().stored.div_ceil(BLOCK);
        launch::dispatch(gpu, &kernel, workgroups, operand.bytes());

        let mut rotation = reference::Rotation::new(self, positions.host(), factors.host());
        operand.judge(|[_, _, token, _], head, slacks| rotation.apply(token, head, slacks));
    }
}
