//! The dispatches that make up a product.

use gputest_runtime::bytemuck;

use super::product::MulMat;
use super::tiling::{Path, Tiling};
use crate::tensor::{Layout, vec4};

/// The outputs that an invocation of `gather` writes.
pub const GATHERED: usize = 4;

/// A split of k is worth its partial sums from this many terms.
const SHORTEST_SPLIT: usize = 512;

/// `Args` in common.wgsl.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[bytemuck(crate = "bytemuck")]
#[repr(C)]
pub struct Args {
    shape: [u32; 4],
    jobs: [u32; 4],
    a_strides: [u32; 4],
    b_strides: [u32; 4],
    repeats: [u32; 2],
    padded: [u32; 2],
    a_offset: u32,
    b_offset: u32,
    k: u32,
    pieces: u32,
    steps: u32,
    splits: u32,
    one: f32,
}

/// A dispatch that writes a buffer of working room, or reads one.
#[derive(Clone, Copy)]
pub struct Pass {
    pub workgroups: usize,
    /// The length of that buffer.
    pub words: usize,
}

pub struct Plan {
    pub args: Args,
    /// Rounds B, for cooperative matrices.
    pub pack: Option<Pass>,
    /// The workgroups that multiply.
    pub multiply: usize,
    /// Makes the output from partial or padded sums.
    pub gather: Option<Pass>,
}

impl Plan {
    /// Panics if the working room would be too large to index.
    pub fn new(product: &MulMat, tiling: &Tiling) -> Self {
        let MulMat { m, n, k, o, .. } = *product;
        let Tiling { tile, depth, .. } = *tiling;
        let ([a, b], shape) = (product.operands(), product.output().shape);
        let (across, down, batches) = (
            m.div_ceil(tile[0]),
            n.div_ceil(tile[1]),
            shape[2] * shape[3],
        );
        let (tiles, steps) = (across * down * batches, k.div_ceil(4 * depth));
        let splits = (tiling.workgroups / tiles).min(k / SHORTEST_SPLIT).max(1);
        let layers = splits * o;

        // A cooperative matrix is stored whole.
        let cooperative = tiling.path == Path::Cooperative;
        let padded = if cooperative {
            [across * tile[0], down * tile[1]]
        } else {
            [m, n]
        };
        let pack = cooperative.then(|| Pass {
            workgroups: steps * down * batches,
            words: Layout::dense([2 * depth, padded[1], steps, batches]).stored,
        });
        let gather = (layers > 1 || padded != [m, n]).then(|| Pass {
            workgroups: m.div_ceil(tiling.threads * GATHERED) * n * batches,
            words: Layout::dense([padded[0], padded[1], batches, layers]).stored,
        });
        let args = Args {
            shape: vec4(shape),
            jobs: vec4([across, down, batches, layers]),
            a_strides: a.kernel_strides(),
            b_strides: b.kernel_strides(),
            repeats: product.nr.map(|times| times as u32),
            padded: padded.map(|size| size as u32),
            a_offset: a.kernel_offset(),
            b_offset: b.kernel_offset(),
            k: k as u32,
            pieces: k.div_ceil(4 * tiling.quads) as u32,
            steps: steps as u32,
            splits: splits as u32,
            one: 1.0,
        };
        Self {
            args,
            pack,
            multiply: tiles * layers,
            gather,
        }
    }

    /// Each entry point that runs, in order, with its workgroups.
    pub fn dispatches(&self) -> impl Iterator<Item = (&'static str, usize)> {
        let pack = self.pack.map(|pass| ("pack", pass.workgroups));
        let gather = self.gather.map(|pass| ("gather", pass.workgroups));
        [pack, Some(("multiply", self.multiply)), gather]
            .into_iter()
            .flatten()
    }
}
