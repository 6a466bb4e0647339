//! Which path a product takes, and the tuned sizes of each.

use gputest_runtime::prelude::*;
use strum::EnumIter;

use super::product::Product;
use crate::tensor::{ElementType, Quantized};
use crate::tuning::Matrices;

/// The most rows of B that one workgroup of the vector path takes.
const VECTOR_ROWS: usize = 8;

/// The quads in the longest pieces, which the readers in wgsl/long take.
pub const LONG_QUADS: usize = 8;

/// A way to multiply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param, EnumIter)]
pub enum Path {
    /// Dot products, for a few rows of B.
    Vector,
    /// Blocks of sums in registers.
    Tiled,
    /// Cooperative matrices.
    Cooperative,
}

impl Path {
    /// The best path for a product, on a device with cooperative matrices or without.
    pub(super) fn preferred(product: &Product, has_matrices: bool) -> Self {
        if product.n <= VECTOR_ROWS {
            return Self::Vector;
        }
        let is_large = product.m.min(product.n) >= 32;
        if has_matrices && product.may_round_to_f16() && is_large {
            Self::Cooperative
        } else {
            Self::Tiled
        }
    }
}

/// How a product is cut up. Pairs are along m and n.
#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    pub path: Path,
    /// The invocations in a workgroup.
    pub threads: usize,
    /// The outputs of a workgroup.
    pub tile: [usize; 2],
    /// The sums that an invocation keeps, or the matrices of sums that a subgroup does.
    pub block: [usize; 2],
    /// Those of the cooperative path.
    pub matrices: Option<Matrices>,
    /// The quads of four values in a piece, which is what an invocation loads from a row of A.
    pub quads: usize,
    /// The quads of each row in a step along k.
    pub depth: usize,
    /// Whether the vector path loads a piece ahead, as the others always do.
    pub loads_ahead: bool,
    /// k is split until there are about this many workgroups.
    pub target_workgroups: usize,
}

// The sizes are the best of sweeps on an H100 and an H200. All of them keep within WebGPU's default limits.
impl Tiling {
    /// The tiling of the vector path.
    pub fn vector(product: &Product) -> Self {
        let rows_of_b = product.n.min(VECTOR_ROWS).next_power_of_two();
        let (rows_of_a, mut threads, quads) = match (product.type_a, rows_of_b) {
            (ElementType::Q8_0, 1) => (4, 128, 4),
            // Their pieces take too many registers for eight rows.
            (ElementType::Quantized(Quantized::Q3K | Quantized::Q6K), 1) => (4, 64, LONG_QUADS),
            (ElementType::Quantized(_), 1) => (8, 128, LONG_QUADS),
            (_, 1) => (2, 256, 2),
            (ElementType::Q4_0, _) => (4, 64, 4),
            (ElementType::Q4_K | ElementType::Q6_K, _) => (4, 128, 4),
            _ => (4, 64, 2),
        };
        let gains_from_loading_ahead = matches!(
            product.type_a,
            ElementType::Quantized(Quantized::Q4_0 | Quantized::Iq4Nl)
        );
        // Rows shorter than a quad need one invocation, and the sums one each. Any more are idle,
        // and make a large batch take minutes in software.
        if product.k < 4 {
            threads = rows_of_a * rows_of_b;
        }
        Self {
            path: Path::Vector,
            threads,
            tile: [rows_of_a, rows_of_b],
            quads,
            loads_ahead: gains_from_loading_ahead && rows_of_b == 1,
            // This path never splits k between workgroups.
            target_workgroups: 1,
            ..Self::tiled(product)
        }
    }

    /// The tiling of the tiled path, whose workgroups and blocks are square.
    pub fn tiled(product: &Product) -> Self {
        let is_large = product.m.min(product.n) >= 128;
        let threads_per_side = if is_large { 16 } else { 8 };
        let block = if is_large { 8 } else { 4 };
        let quads = match product.type_a {
            ElementType::F32 => 1,
            ElementType::Q4_K | ElementType::Q6_K => 4,
            _ => 2,
        };
        Self {
            path: Path::Tiled,
            threads: threads_per_side * threads_per_side,
            tile: [threads_per_side * block; 2],
            block: [block; 2],
            matrices: None,
            quads,
            depth: 4,
            loads_ahead: true,
            target_workgroups: if is_large { 128 } else { 1024 },
        }
    }

    /// The tiling of the cooperative path, whose subgroups stand side by side along n.
    pub fn cooperative(product: &Product, matrices: Matrices) -> Self {
        const SUBGROUPS: usize = 4;
        let side = matrices.side;
        // Matrices of 8 were seen only in software, which is slow to compile a large block.
        let block = if product.n > 128 && side == 16 {
            [4, 4]
        } else {
            [4, 1]
        };
        let quads = match product.type_a {
            ElementType::Q8_0 => 2,
            ElementType::Quantized(_) => LONG_QUADS,
            _ => 2,
        };
        Self {
            path: Path::Cooperative,
            threads: SUBGROUPS * matrices.subgroup_width,
            tile: [block[0] * side, SUBGROUPS * block[1] * side],
            block,
            matrices: Some(matrices),
            quads,
            depth: side,
            loads_ahead: true,
            target_workgroups: 256,
        }
    }
}
