//! Which path a product takes, and the tuned sizes of each.

use gputest_runtime::prelude::*;

use super::format::Format;
use super::product::MulMat;
use crate::param::listed;

/// The most rows of B that one workgroup of the vector path takes.
const VECTOR_ROWS: usize = 8;

listed! {
    /// A way to multiply.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
    pub enum Path {
        /// Dot products, for a few rows of B.
        Vector,
        /// Blocks of sums in registers.
        Tiled,
        /// Cooperative matrices.
        Cooperative,
    }
}

/// A device's cooperative matrices, of f16 with sums in f32.
#[derive(Clone, Copy, Debug)]
pub struct Matrices {
    pub side: usize,
    pub subgroup_width: usize,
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
    /// Of a cooperative matrix.
    pub side: usize,
    /// The quads of four values in a piece, which is what an invocation loads from a row of A.
    pub quads: usize,
    /// The quads of each row in a step along k.
    pub depth: usize,
    /// Whether the vector path loads a piece ahead, as the others always do.
    pub ahead: bool,
    /// k is split until there are about this many workgroups.
    pub workgroups: usize,
}

impl Path {
    /// The best for a product on a device with cooperative matrices or without.
    pub(super) fn preferred(product: &MulMat, has_matrices: bool) -> Self {
        if product.n <= VECTOR_ROWS {
            Self::Vector
        } else if has_matrices && product.type_a.may_round() && product.m.min(product.n) >= 32 {
            Self::Cooperative
        } else {
            Self::Tiled
        }
    }
}

// The sizes are the best of sweeps on an H200. All of them keep within WebGPU's default limits.
impl Tiling {
    /// Of the vector path, or else of the tiled one.
    pub fn portable(product: &MulMat, path: Path) -> Self {
        if path == Path::Vector {
            Self::vector(product)
        } else {
            Self::tiled(product)
        }
    }

    fn vector(product: &MulMat) -> Self {
        let rows_of_b = product.n.min(VECTOR_ROWS).next_power_of_two();
        let (rows, threads, quads) = match (product.type_a, rows_of_b) {
            (Format::Q4_0 | Format::Q4K, 1) => (8, 128, 8),
            (Format::Q4_0, _) => (4, 64, 4),
            (Format::Q8_0, 1) | (Format::Q4K | Format::Q6K, _) => (4, 128, 4),
            (_, 1) => (4, 256, 2),
            _ => (4, 64, 2),
        };
        let tile = [rows, rows_of_b];
        // Rows shorter than a quad need one invocation, and the sums one each. Any more are idle,
        // and make a large batch take minutes in software.
        let threads = if product.k < 4 {
            rows * rows_of_b
        } else {
            threads
        };
        let ahead = (product.type_a, rows_of_b) == (Format::Q4_0, 1);
        Self {
            path: Path::Vector,
            threads,
            tile,
            quads,
            ahead,
            workgroups: 1,
            ..Self::tiled(product)
        }
    }

    fn tiled(product: &MulMat) -> Self {
        let (lanes, block, workgroups) = if product.m.min(product.n) >= 128 {
            (16, 8, 128)
        } else {
            (8, 4, 1024)
        };
        let quads = match product.type_a {
            Format::F32 => 1,
            Format::Q4K | Format::Q6K => 4,
            _ => 2,
        };
        Self {
            path: Path::Tiled,
            threads: lanes * lanes,
            tile: [lanes * block; 2],
            block: [block; 2],
            side: 1,
            quads,
            depth: 4,
            ahead: true,
            workgroups,
        }
    }

    pub fn cooperative(
        product: &MulMat,
        Matrices {
            side,
            subgroup_width,
        }: Matrices,
    ) -> Self {
        const SUBGROUPS: usize = 4;
        // Matrices of 8 were seen only in software, which is slow to compile a large block.
        let block = if product.n > 128 && side == 16 {
            [4, 4]
        } else {
            [4, 1]
        };
        let quads = match product.type_a {
            Format::Q4_0 | Format::Q4K => 8,
            Format::Q6K => 4,
            _ => 2,
        };
        Self {
            path: Path::Cooperative,
            threads: SUBGROUPS * subgroup_width,
            tile: [block[0] * side, SUBGROUPS * block[1] * side],
            block,
            side,
            quads,
            depth: side,
            ahead: true,
            workgroups: 256,
        }
    }
}
