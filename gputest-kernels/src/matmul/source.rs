//! Joining a path, the readers of its operands and its constants into one shader.

use super::format::Format;
use super::plan::GATHERED;
use super::product::MulMat;
use super::tiling::{Path, Tiling};
use super::unroll::unroll;
use crate::tensor;

/// The text of these files in wgsl/.
macro_rules! wgsl {
    ($($file:literal),+) => {
        concat!($(include_str!(concat!("wgsl/", $file, ".wgsl"))),+)
    };
}

/// The files that a product needs, which [`specialize`] makes a shader of.
pub fn files(product: &MulMat, tiling: &Tiling) -> String {
    let [a, b] = product.operands();
    let piece = 4 * tiling.quads;
    let path = match tiling.path {
        Path::Vector => wgsl!("vector"),
        Path::Tiled => wgsl!("tiled", "staging"),
        Path::Cooperative => wgsl!("cooperative", "staging"),
    };
    let a_reader = match a.format {
        Format::Q4_0 => wgsl!("a/q4_0"),
        Format::Q8_0 => wgsl!("a/q8_0", "a/unaligned"),
        Format::Q4K if a.is_aligned(16) => wgsl!("a/q4_k", "a/vectors"),
        Format::Q4K => wgsl!("a/q4_k", "a/shifted_vectors"),
        Format::Q6K => wgsl!("a/q6_k", "a/unaligned"),
        _ if a.is_aligned(piece * a.format.block_bytes()) => wgsl!("a/dense"),
        _ => wgsl!("a/strided"),
    };
    let has_quads = b.is_aligned(4 * b.format.block_bytes()) && product.k.is_multiple_of(piece);
    let b_reader = match b.format {
        _ if !has_quads => wgsl!("b/strided"),
        Format::F32 => wgsl!("b/f32"),
        _ => wgsl!("b/halves"),
    };
    [path, a_reader, b_reader, wgsl!("common"), tensor::WGSL].concat()
}

/// Declares the constants, and unrolls the loops that count up to one of them.
pub fn specialize(files: &str, product: &MulMat, tiling: &Tiling) -> String {
    let constants = constants(product, tiling);
    let mut source = String::new();
    if tiling.path == Path::Cooperative {
        let matrix = format!("coop_mat{0}x{0}", tiling.side);
        source += &format!(
            "enable f16; enable wgpu_cooperative_matrix;
            alias Left = {matrix}<f16, A>; alias Right = {matrix}<f16, B>; alias Sums = {matrix}<f32, C>;\n"
        );
    }
    source.extend(
        constants
            .iter()
            .map(|(name, value)| format!("const {name}: u32 = {value}u;\n")),
    );
    unroll(&Vec::from_iter(files.lines()), &constants, &mut source);
    source
}

fn constants(product: &MulMat, tiling: &Tiling) -> Vec<(&'static str, usize)> {
    let Tiling {
        threads,
        tile,
        block,
        side,
        quads,
        depth,
        ..
    } = *tiling;
    // As common.wgsl numbers them.
    let dense = |format| {
        [Format::F32, Format::F16]
            .iter()
            .position(|&f| f == format)
            .unwrap_or(2)
    };
    let words = match product.type_a {
        Format::Q4_0 | Format::Q4K => quads / 2,
        Format::Q6K => 1,
        _ => quads,
    };
    let adders = (threads / (tile[0] * tile[1])).clamp(1, 8);
    vec![
        ("A_FORMAT", dense(product.type_a)),
        ("B_FORMAT", dense(product.type_b)),
        ("THREADS", threads),
        ("TILE_M", tile[0]),
        ("TILE_N", tile[1]),
        ("BLOCK_M", block[0]),
        ("BLOCK_N", block[1]),
        ("SIDE", side),
        ("QUADS", quads),
        ("DEPTH", depth),
        ("SLICES", 4 * depth / side),
        ("WORDS", words),
        (
            "VECTORS",
            if product.type_a == Format::F32 {
                quads
            } else {
                quads / 2
            },
        ),
        ("A_LOADS", (tile[0] * depth / quads).div_ceil(threads)),
        ("B_LOADS", (tile[1] * depth).div_ceil(threads)),
        ("AHEAD", usize::from(tiling.ahead)),
        ("ADDERS", adders),
        ("SHARES_EACH", threads / adders),
        ("GATHERED", GATHERED),
    ]
}
