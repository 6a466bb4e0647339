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

/// Runs the kernel of one `ROPE` case, and judges its result.
pub struct RopeCheck {
    rope: Rope,
}

impl RopeCheck {
    /// Checks the case with these parameters.
    pub fn new(rope: Rope) -> Self {
        Self { rope }
    }

    /// The kernel's source.
    pub fn wgsl(&self) -> String {
        let rope = &self.rope;
        let kernel = concat!(include_str!("rope.wgsl"), include_str!("../view.wgsl"));
        access::join(kernel, rope.r#type, &[("x", rope.r#type)])
    }

    /// Runs `wgsl` in the kernel's place, and judges its result.
    pub fn check(&self, gpu: &Gpu, wgsl: &str) {
        let rope = &self.rope;
        let view = rope.view();
        let mut rng = gpu.rng();
        let uploaded = view.upload(gpu, |_, head| head.fill_with(|| rng.uniform(-1.0..1.0)));
        let position_count = rope.ne_a[2] * rope.positions_per_token();
        let positions = gpu.random::<u32>(position_count, 0.0..rope.n_ctx.into());
        let pairs = rope.n_dims / 2;
        let factors = if rope.ff {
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

        let mut rotation = Rotation::new(rope, positions.host(), factors.host());
        let arithmetic = access::arithmetic(rope.r#type);
        uploaded.judge(arithmetic, |[_, _, token, _], head| {
            rotation.apply(token, head)
        });
    }

    fn args(&self) -> Args {
        let rope = &self.rope;
        let (ramp_start, ramp_length) = rope.ramp();
        Args {
            sections: vec4(rope.section_sizes()),
            mode: rope.mode as u32,
            start: rope.n_offs as u32,
            pairs: (rope.n_dims / 2) as u32,
            log2_ratio: rope.log2_ratio() as f32,
            freq_scale: rope.fs,
            extrapolation: rope.ef,
            ramp_start,
            ramp_length,
            magnitude: rope.af,
        }
    }
}
