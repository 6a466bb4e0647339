//! The dispatches that make up a product.

use gputest_runtime::bytemuck;

use super::product::Product;
use super::tiling::{Path, Tiling};
use crate::tensor::{ElementType, Layout, Shape, vec4};

/// The outputs that an invocation of `gather` writes.
pub const GATHERED_OUTPUTS: usize = 4;

/// A split of k is worth its partial sums from this many terms.
const SHORTEST_SPLIT: usize = 512;

/// The kernels' uniform, whose fields common.wgsl describes.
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

/// A dispatch that writes a scratch buffer, or reads one.
#[derive(Clone, Copy)]
pub struct ScratchPass {
    pub workgroups: usize,
    /// The length of the scratch buffer.
    pub words: usize,
}

/// The one to three dispatches of a product, and the arguments that they share.
pub struct ProductDispatches {
    pub args: Args,
    /// The pass that first rounds B to f16, for cooperative matrices.
    pub pack: Option<ScratchPass>,
    /// The number of workgroups that multiply.
    multiply_workgroups: usize,
    /// The pass that makes the output from partial or padded sums.
    pub gather: Option<ScratchPass>,
}

impl ProductDispatches {
    /// Panics if a scratch buffer would be too large to index.
    pub fn new(product: &Product, tiling: &Tiling) -> Self {
        let Product {
            m,
            n,
            k,
            a,
            b,
            copies,
            ..
        } = *product;
        let Tiling { tile, depth, .. } = *tiling;
        let shape = product.output.shape;

        let tiles_along_m = m.div_ceil(tile[0]);
        let tiles_along_n = n.div_ceil(tile[1]);
        let batches = shape[2] * shape[3];
        let tiles = tiles_along_m * tiles_along_n * batches;
        let steps = k.div_ceil(4 * depth);
        // Too few tiles would leave most of a GPU idle, so several workgroups share each sum.
        let wanted_splits = tiling.target_workgroups / tiles;
        let splits = wanted_splits.min(k / SHORTEST_SPLIT).max(1);
        // A layer is one split of k, of one copy of the product.
        let layers = splits * copies;

        let mut padded = [m, n];
        let mut pack = None;
        if tiling.path == Path::Cooperative {
            // A cooperative matrix is stored whole, even at the edge of the output.
            padded = [tiles_along_m * tile[0], tiles_along_n * tile[1]];
            pack = Some(ScratchPass {
                workgroups: steps * tiles_along_n * batches,
                // A quad of f16 is two words.
                words: scratch_words([2 * depth, padded[1], steps, batches]),
            });
        }
        // With one layer and no padding, the sums are written straight to the output.
        let mut gather = None;
        if layers > 1 || padded != [m, n] {
            gather = Some(ScratchPass {
                workgroups: m.div_ceil(tiling.threads * GATHERED_OUTPUTS) * n * batches,
                words: scratch_words([padded[0], padded[1], batches, layers]),
            });
        }

        let args = Args {
            shape: vec4(shape),
            jobs: vec4([tiles_along_m, tiles_along_n, batches, layers]),
            a_strides: a.kernel_strides(),
            b_strides: b.kernel_strides(),
            repeats: [2, 3].map(|axis| (shape[axis] / a.shape[axis]) as u32),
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
            multiply_workgroups: tiles * layers,
            gather,
        }
    }

    /// Each entry point that runs, in order, with its number of workgroups.
    pub fn entry_points(&self) -> Vec<(&'static str, usize)> {
        let mut entry_points = Vec::new();
        if let Some(pack) = self.pack {
            entry_points.push(("pack", pack.workgroups));
        }
        entry_points.push(("multiply", self.multiply_workgroups));
        if let Some(gather) = self.gather {
            entry_points.push(("gather", gather.workgroups));
        }
        entry_points
    }
}

fn scratch_words(shape: Shape) -> usize {
    // Unlike a plain product of the sizes, `Layout` refuses a buffer that a kernel cannot index.
    Layout::dense(ElementType::F32, shape).len()
}
