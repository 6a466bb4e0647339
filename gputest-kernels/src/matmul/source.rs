//! Joining a path, the readers of its operands and its constants into one shader.

use super::plan::GATHERED_OUTPUTS;
use super::product::Product;
use super::tiling::{LONG_QUADS, Path, Tiling};
use crate::tensor::{self, ElementType, Layout, Quantized};
use crate::tuning;

/// The text of these files in wgsl/.
macro_rules! wgsl {
    ($($file:literal),+) => {
        concat!($(include_str!(concat!("wgsl/", $file, ".wgsl"))),+)
    };
}

/// Joins the files that a product needs. [`specialize`] makes a shader of the result.
pub fn files(product: &Product, tiling: &Tiling) -> String {
    let piece_len = 4 * tiling.quads;
    let path = match tiling.path {
        Path::Vector => wgsl!("vector"),
        Path::Tiled => wgsl!("tiled", "staging"),
        Path::Cooperative => wgsl!("cooperative", "staging"),
    };
    let a_reader = match long_reader(product.type_a) {
        Some(reader) if tiling.quads == LONG_QUADS => {
            [reader, wgsl!("long/bytes"), tensor::DECODING_WGSL].concat()
        }
        _ => reader_of_a(&product.a, piece_len) + wgsl!("a/ready"),
    };
    let b_reader = reader_of_b(&product.b, product.k, piece_len);
    let batches = if product.ids.is_some() {
        wgsl!("experts")
    } else {
        wgsl!("batches")
    };
    [
        path,
        &a_reader,
        b_reader,
        batches,
        wgsl!("common"),
        tensor::WGSL,
    ]
    .concat()
}

/// The WGSL that loads pieces of [`LONG_QUADS`], for the types that have such a reader in long/.
fn long_reader(element: ElementType) -> Option<&'static str> {
    let ElementType::Quantized(format) = element else {
        return None;
    };
    let reader = match format {
        Quantized::Q4_1 => wgsl!("long/q4_1", "long/nibbles", "a/ready"),
        Quantized::Q5_0 => wgsl!("long/q5_0", "long/nibbles", "a/ready"),
        Quantized::Q5_1 => wgsl!("long/q5_1", "long/nibbles", "a/ready"),
        Quantized::Iq4Nl => wgsl!("long/iq4_nl", "long/nibbles", "long/levels"),
        Quantized::Iq4Xs => wgsl!("long/iq4_xs", "long/nibbles", "long/levels"),
        Quantized::Mxfp4 => wgsl!("long/mxfp4", "long/nibbles", "long/levels"),
        Quantized::Q2K => wgsl!("long/q2_k", "long/pairs", "a/ready"),
        Quantized::Q3K => wgsl!("long/q3_k", "long/pairs", "a/ready"),
        Quantized::Q5K => wgsl!("long/q5_k", "long/pairs", "a/ready"),
        Quantized::Q6K => wgsl!("long/q6_k", "a/ready"),
        Quantized::Q4_0 | Quantized::Q8_0 | Quantized::Q4K => return None,
    };
    Some(reader)
}

/// The largest power of two, up to a vector's 16 bytes, that the start of every block is a multiple of.
fn block_alignment(a: &Layout) -> usize {
    let fits =
        |&bytes: &usize| a.element.block_bytes().is_multiple_of(bytes) && a.is_aligned(bytes);
    [16, 8, 4, 2].into_iter().find(fits).unwrap_or(1)
}

/// The WGSL that loads pieces of `piece_len` values from A, with the widest loads that it allows.
fn reader_of_a(a: &Layout, piece_len: usize) -> String {
    let tuned = match a.element {
        ElementType::Q4_0 => wgsl!("a/q4_0"),
        ElementType::Q8_0 => wgsl!("a/q8_0", "a/unaligned"),
        ElementType::Q4_K if a.is_aligned(16) => wgsl!("a/q4_k", "a/vectors"),
        ElementType::Q4_K => wgsl!("a/q4_k", "a/shifted_vectors"),
        ElementType::Q6_K => wgsl!("a/q6_k", "a/unaligned"),
        ElementType::Quantized(format) => {
            return [
                wgsl!("a/decoded"),
                &format.decoder("a"),
                tensor::DECODING_WGSL,
            ]
            .concat();
        }
        _ if a.is_aligned(piece_len * a.element.block_bytes()) => wgsl!("a/dense"),
        _ => wgsl!("a/strided"),
    };
    tuned.to_owned()
}

/// The WGSL that loads quads from B.
fn reader_of_b(b: &Layout, k: usize, piece_len: usize) -> &'static str {
    // Only the strided reader can stop in the middle of a piece.
    let has_whole_quads = b.is_aligned(4 * b.element.block_bytes()) && k.is_multiple_of(piece_len);
    if !has_whole_quads {
        wgsl!("b/strided")
    } else if b.element == ElementType::F32 {
        wgsl!("b/f32")
    } else {
        wgsl!("b/halves")
    }
}

/// Declares the constants, and unrolls the marked loops.
pub fn specialize(files: &str, product: &Product, tiling: &Tiling) -> String {
    let source = tuning::specialize(files, &constants(product, tiling));
    match tiling.matrices {
        Some(matrices) => matrices.declare(&source),
        None => source,
    }
}

/// The number that common.wgsl has for an unquantized type.
fn format_number(element: ElementType) -> usize {
    match element {
        ElementType::F32 => 0,
        ElementType::F16 => 1,
        // This is bf16's number. The readers of quantized blocks do not look at it.
        _ => 2,
    }
}

/// The constants that the files use and do not declare.
fn constants(product: &Product, tiling: &Tiling) -> Vec<(&'static str, usize)> {
    let Tiling {
        threads,
        tile,
        block,
        quads,
        depth,
        ..
    } = *tiling;
    let side = tiling.matrices.map_or(1, |matrices| matrices.side);
    // A word holds eight values of four bits, which are two quads.
    let words = match product.type_a {
        ElementType::Q4_0 | ElementType::Q4_K => quads / 2,
        ElementType::Q6_K => 1,
        _ => quads,
    };
    // A vector is 16 bytes: one quad of f32, or two of a 16-bit type.
    let vectors = if product.type_a == ElementType::F32 {
        quads
    } else {
        quads / 2
    };
    // On the vector path, this many invocations add up the shares of each output.
    let adders = (threads / (tile[0] * tile[1])).clamp(1, 8);
    vec![
        ("A_FORMAT", format_number(product.type_a)),
        ("A_BLOCK_LEN", product.type_a.block_len()),
        ("A_BLOCK_BYTES", product.type_a.block_bytes()),
        ("A_UNIT", product.type_a.alignment()),
        ("A_ALIGNMENT", block_alignment(&product.a)),
        ("B_FORMAT", format_number(product.b.element)),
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
        ("VECTORS", vectors),
        ("A_LOADS", (tile[0] * depth / quads).div_ceil(threads)),
        ("B_LOADS", (tile[1] * depth).div_ceil(threads)),
        ("AHEAD", usize::from(tiling.loads_ahead)),
        ("ADDERS", adders),
        ("SHARES_EACH", threads / adders),
        ("GATHERED", GATHERED_OUTPUTS),
    ]
}
