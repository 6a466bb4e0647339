//! Finding a device's cooperative matrices.

use gputest_runtime::prelude::*;
use wgpu::{CooperativeScalarType, Features};

/// What a kernel with cooperative matrices needs.
pub const COOPERATIVE: Features = Features::EXPERIMENTAL_COOPERATIVE_MATRIX
    .union(Features::SHADER_F16)
    .union(Features::SUBGROUP);

/// The sides of the square matrices that WGSL has, the best first.
const SIDES: [usize; 2] = [16, 8];

/// A device's cooperative matrices, of f16 with sums in f32.
#[derive(Clone, Copy, Debug)]
pub struct Matrices {
    pub side: usize,
    pub subgroup_width: usize,
}

impl Matrices {
    /// The best that the device has, if it has any of this kind.
    pub fn best_of(gpu: &Gpu) -> Option<Self> {
        if !gpu.has(COOPERATIVE) {
            return None;
        }
        let side = SIDES.into_iter().find(|&side| has_matrices_of(gpu, side))?;
        let subgroup_width = *gpu.subgroup_sizes().end() as usize;
        Some(Self {
            side,
            subgroup_width,
        })
    }

    /// One of each side, for sizing buffers before a device is known. No buffer's size depends on
    /// the width of a subgroup.
    pub fn of_every_side() -> [Self; 2] {
        SIDES.map(|side| Self {
            side,
            subgroup_width: 32,
        })
    }

    /// `wgsl` with their extensions, and with the types `Left`, `Right` and `Sums`.
    pub fn declare(self, wgsl: &str) -> String {
        let matrix = format!("coop_mat{0}x{0}", self.side);
        format!(
            "enable f16; enable wgpu_cooperative_matrix; {wgsl}
            alias Left = {matrix}<f16, A>; alias Right = {matrix}<f16, B>; alias Sums = {matrix}<f32, C>;\n"
        )
    }
}

fn has_matrices_of(gpu: &Gpu, side: usize) -> bool {
    gpu.cooperative_matrices().iter().any(|offered| {
        [offered.m_size, offered.n_size, offered.k_size] == [side as u32; 3]
            && offered.ab_type == CooperativeScalarType::F16
            && offered.cr_type == CooperativeScalarType::F32
    })
}
