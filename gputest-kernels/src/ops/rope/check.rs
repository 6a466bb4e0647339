//! Running the kernel, and judging its result.

use gputest_runtime::prelude::*;

use super::params::Rope;
use super::reference::Rotation;
use crate::ops::access;
use crate::ops::launch::{self, BLOCK};
use crate::tensor::vec4;

/// The uniform that `rope.wgsl` declares.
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
    /// The kernel's source.
    pub fn wgsl(&self) -> String {
        let kernel = concat!(include_str!("rope.wgsl"), include_str!("../view.wgsl"));
        access::join(kernel, self.r#type, &[("x", self.r#type)])
    }

    /// Runs `wgsl` in the kernel's place, and judges its result.
    pub fn check(&self, gpu: &Gpu, wgsl: &str) {
        let view = self.view();
        let mut rng = gpu.rng();
        let uploaded = view.upload(gpu, |_, head| head.fill_with(|| rng.uniform(-1.0..1.0)));
        let position_count = self.ne_a[2] * self.positions_per_token();
        let positions = gpu.random::<u32>(position_count, 0.0..self.n_ctx.into());
        let pairs = self.n_dims / 2;
        let factors = if self.ff {
            gpu.random(pairs, 0.9..1.1)
        } else {
            gpu.input(&vec![1_f32; pairs])
        };
        let kernel = uploaded
            .kernel(gpu, wgsl)
            .bind(&positions)
            .bind(&factors)
            .uniform(&self.args());
        let workgroups = view.layout.len().div_ceil(BLOCK);
        launch::dispatch(gpu, &kernel, workgroups, view.bytes());

        let mut rotation = Rotation::new(self, positions.host(), factors.host());
        let arithmetic = access::arithmetic(self.r#type);
        uploaded.judge(arithmetic, |[_, _, token, _], head| {
            rotation.apply(token, head)
        });
    }

    fn args(&self) -> Args {
        let (ramp_start, ramp_length) = self.ramp();
        Args {
            sections: vec4(self.section_sizes()),
            mode: self.mode as u32,
            start: self.n_offs as u32,
            pairs: (self.n_dims / 2) as u32,
            log2_ratio: self.log2_ratio() as f32,
            freq_scale: self.fs,
            extrapolation: self.ef,
            ramp_start,
            ramp_length,
            magnitude: self.af,
        }
    }
}
