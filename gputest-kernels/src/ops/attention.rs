//! The sizes and the dispatches of `attention_tiles.wgsl`.

use gputest_runtime::prelude::*;

use super::frame;
use super::shader::Shader;
use crate::conformance::{Call, DeviceTensor, ElementType, Layout, Operation};
use crate::tensor;
use crate::tuning::{self, COOPERATIVE, Matrices};

/// With this head, the kernel nearly fills the 32 KiB of workgroup memory that devices with
/// cooperative matrices have.
const LARGEST_HEAD: usize = 128;

/// The keys are split until there are about this many workgroups.
const TARGET_WORKGROUPS: usize = 256;

/// A split is worth its partial sums from this many keys.
const SHORTEST_SPLIT: usize = 128;

/// The splits that `merge` loads at once, if there are several.
const MERGED_SPLITS: usize = 16;

/// The uniform that the kernel declares.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[bytemuck(crate = "bytemuck")]
#[repr(C)]
struct Args {
    scale: f32,
    max_bias: f32,
    softcap: f32,
    tiles: u32,
    splits: u32,
}

/// How attention is cut up for cooperative matrices. A row is one query of one head.
#[derive(Clone, Copy)]
pub struct AttentionTiles {
    matrices: Matrices,
    args: Args,
    workgroups: usize,
    threads: usize,
    /// The rows of a workgroup.
    rows: usize,
    /// The matrices of rows that a subgroup has.
    row_tiles: usize,
    /// The larger of the sizes of a key and a value, padded so that two subgroups can share it.
    width: usize,
}

impl AttentionTiles {
    /// Gives `None` unless the call is attention of a kind that the kernel takes.
    pub fn new(call: &Call<Layout>, matrices: Matrices) -> Option<Self> {
        let Operation::FlashAttention {
            scale,
            max_bias,
            softcap,
            ..
        } = call.operation
        else {
            return None;
        };
        let k = call.input("k");
        let v = call.input("v");
        let head = k.shape[0].max(v.shape[0]);
        let fits_f16 =
            |cache: &Layout| cache.element == ElementType::F16 || cache.element.is_quantized();
        if head > LARGEST_HEAD || !fits_f16(k) || !fits_f16(v) {
            return None;
        }

        let side = matrices.side;
        let caches = k.shape[2] * k.shape[3];
        let rows_of_a_cache = call.output.row_count() / caches;
        // The pairs of subgroups, and also the matrices of rows that each pair has.
        let row_tiles = if rows_of_a_cache > 2 * side { 2 } else { 1 };
        let rows = row_tiles * row_tiles * side;
        let tiles = rows_of_a_cache.div_ceil(rows);
        let wanted_splits = TARGET_WORKGROUPS / (tiles * caches);
        let splits = wanted_splits.min(k.shape[1] / SHORTEST_SPLIT).max(1);
        // Each invocation has a row, and at least a quad of its logits.
        let threads = (2 * row_tiles * matrices.subgroup_width).max(rows);
        if threads > rows * side / 2 {
            return None;
        }
        Some(Self {
            matrices,
            args: Args {
                scale,
                max_bias,
                softcap,
                tiles: tiles as u32,
                splits: splits as u32,
            },
            workgroups: splits * tiles * caches,
            threads,
            rows,
            row_tiles,
            width: head.next_multiple_of(2 * side),
        })
    }

    /// What the call needs in order to take this kernel on a device that can run it.
    pub fn requirements(call: &Call<Layout>) -> Option<Requirements> {
        let [large, small] = Matrices::of_every_side().map(|matrices| Self::new(call, matrices));
        let words = [large, small].into_iter().flatten().map(Self::sum_words);
        let needs = call.requirements(&[tensor::words(words.max()?)]);
        Some(needs.optional(COOPERATIVE).adapter_limits())
    }

    fn sum_words(self) -> usize {
        self.workgroups * self.rows * self.width
    }

    /// Computes `call` with `wgsl`, which has the bindings of the kernel.
    pub fn run(self, gpu: &Gpu, call: &Call<DeviceTensor>, wgsl: &str) {
        let source = self
            .matrices
            .declare(&tuning::specialize(wgsl, &self.constants()));
        let inputs = Shader::attention_in_tiles().inputs;
        let kernel = frame::bind(gpu.kernel(&source), inputs, call)
            .uniform_at(1, 0, &self.args)
            .bind_at(1, 1, &gpu.scratch::<f32>(self.sum_words()))
            .bind_at(1, 2, &gpu.scratch::<f32>(2 * self.workgroups * self.rows));
        let attend = kernel.clone().entry_point("attend");
        let merge = kernel.entry_point("merge");
        gpu.timed(call.work, || {
            attend.dispatch(tensor::grid(self.workgroups));
            merge.dispatch(tensor::grid(call.output.row_count()));
        });
    }

    /// The constants that the kernel uses and does not declare.
    fn constants(self) -> Vec<(&'static str, usize)> {
        let side = self.matrices.side;
        let keys = 2 * side;
        let is_split = self.args.splits > 1;
        vec![
            ("SIDE", side),
            ("THREADS", self.threads),
            ("ROWS", self.rows),
            ("ROW_TILES", self.row_tiles),
            ("KEYS", keys),
            ("KEY_TILES", keys / side),
            ("DEPTH", self.width / side),
            ("COLUMN_TILES", self.width / side / 2),
            ("LOADS", (keys * self.width / 4).div_ceil(self.threads)),
            ("OWN_QUADS", self.rows * keys / 4 / self.threads),
            ("MERGED", if is_split { MERGED_SPLITS } else { 1 }),
            // A branch on the uniform would cost an eighth of the time.
            ("IS_CAPPED", usize::from(self.args.softcap != 0.0)),
        ]
    }
}
