//! The catalog of `MUL_MAT`, and the ways to vary a product.
//!
//! A software driver takes far longer to compile a kernel than to run a small case, so every format
//! meets a few shapes, and only a few formats meet every shape.

use super::keys::MulMatKeys;
use crate::conformance::catalog::Catalog;
use crate::tensor::ElementType;

// Short names for lists of cases, since `use` cannot import an associated constant.
pub const F32: ElementType = ElementType::F32;
pub const F16: ElementType = ElementType::F16;
pub const BF16: ElementType = ElementType::BF16;
pub const Q4_0: ElementType = ElementType::Q4_0;
pub const Q8_0: ElementType = ElementType::Q8_0;
pub const Q4_K: ElementType = ElementType::Q4_K;
pub const Q6_K: ElementType = ElementType::Q6_K;

// The matrix of a large model's feed-forward layer, which is what ggml times.
const LARGE_M: usize = 4096;
pub const LARGE_K: usize = 14_336;

/// One product of contiguous matrices, with B in f32.
pub const fn sized(type_a: ElementType, m: usize, n: usize, k: usize) -> MulMatKeys {
    MulMatKeys {
        type_a,
        ..MulMatKeys::plain(m, n, k)
    }
}

/// Every way to store the inputs, on a product whose `k` is whole blocks.
pub fn layouts(product: MulMatKeys) -> Vec<MulMatKeys> {
    let batched = MulMatKeys {
        bs: [3, 2],
        nr: [2, 3],
        ..product
    };
    let mut all = vec![
        batched,
        MulMatKeys { v: 1, ..product },
        MulMatKeys { o: 3, ..batched },
    ];
    all.push(MulMatKeys {
        k_v: product.k + 256,
        ..batched
    });
    // Blocks run along k, so these orders all keep that axis innermost.
    for per in [[0, 2, 1, 3], [0, 1, 3, 2], [0, 3, 2, 1]] {
        all.push(MulMatKeys { per, ..batched });
    }
    all
}

/// Layouts that only unquantized inputs can have. All but the last are read an element at a time.
pub fn irregular(product: MulMatKeys) -> Vec<MulMatKeys> {
    let batched = MulMatKeys {
        bs: [3, 2],
        nr: [2, 1],
        type_b: product.type_a,
        ..product
    };
    vec![
        MulMatKeys {
            k_v: product.k + 1,
            ..batched
        },
        MulMatKeys {
            per: [1, 0, 2, 3],
            ..batched
        },
        MulMatKeys {
            per: [2, 3, 1, 0],
            v: 1,
            src_overlap: true,
            ..batched
        },
        MulMatKeys {
            src_overlap: true,
            ..batched
        },
    ]
}

/// A as a view with spare rows, padding and an offset: aligned, and then as little as it can be.
pub fn padded(product: MulMatKeys) -> [MulMatKeys; 2] {
    let view = MulMatKeys {
        bs: [3, 2],
        nr: [2, 1],
        m_v: product.m + 2,
        ..product
    };
    let alignment = product.type_a.alignment();
    [
        MulMatKeys {
            pad: 16,
            offset_a: 32,
            ..view
        },
        MulMatKeys {
            k_v: product.k + 256,
            pad: alignment,
            offset_a: alignment,
            ..view
        },
    ]
}

/// Copies of `product` with an m just under, at and just over each of `edges`.
pub fn around_m(product: MulMatKeys, edges: &[usize]) -> Vec<MulMatKeys> {
    let sizes = sizes_around(edges, 1);
    sizes
        .into_iter()
        .map(|m| MulMatKeys { m, ..product })
        .collect()
}

/// Copies of `product` with an n just under, at and just over each of `edges`.
pub fn around_n(product: MulMatKeys, edges: &[usize]) -> Vec<MulMatKeys> {
    let sizes = sizes_around(edges, 1);
    sizes
        .into_iter()
        .map(|n| MulMatKeys { n, ..product })
        .collect()
}

/// Copies of `product` with a k just under, at and just over each of `edges`.
pub fn around_k(product: MulMatKeys, edges: &[usize]) -> Vec<MulMatKeys> {
    // A row must be whole blocks, so the nearest lengths are a block away.
    let sizes = sizes_around(edges, product.type_a.block_len());
    sizes
        .into_iter()
        .map(|k| MulMatKeys { k, ..product })
        .collect()
}

fn sizes_around(edges: &[usize], step: usize) -> Vec<usize> {
    let mut sizes = Vec::new();
    for &edge in edges {
        sizes.extend([edge - step, edge, edge + step]);
    }
    sizes
}

pub fn general() -> Catalog<MulMatKeys> {
    let smoke = vec![
        sized(F32, 33, 35, 17),
        sized(F16, 16, 1, 256),
        sized(Q4_0, 70, 40, 96),
    ];

    // The vector path is preferred up to 8 rows of B, and no further.
    let mut extended = vec![
        sized(F32, 1, 1, 1),
        sized(F32, 64, 8, 1152),
        sized(F32, 64, 9, 1152),
    ];
    for type_b in [F32, F16] {
        for type_a in ElementType::of_weights() {
            extended.push(MulMatKeys {
                type_b,
                ..sized(type_a, 7, 1, 768)
            });
        }
    }
    extended.extend(layouts(sized(F16, 9, 1, 40)));
    extended.extend(padded(sized(F16, 9, 1, 40)));
    extended.extend([
        MulMatKeys {
            m_v: 5120,
            bs: [3, 1],
            ..sized(F16, 9, 1, 40)
        },
        MulMatKeys {
            type_b: BF16,
            ..sized(F32, 7, 1, 768)
        },
        MulMatKeys {
            type_b: BF16,
            ..sized(BF16, 7, 1, 33)
        },
        MulMatKeys {
            weights: true,
            ..sized(Q6_K, 7, 1, 768)
        },
        MulMatKeys {
            src1: [0.0, 1.0],
            ..sized(Q4_K, 7, 1, 768)
        },
    ]);

    let mut regression = vec![
        sized(F32, 200, 200, 1),
        // Cooperative matrices are preferred from 32 rows.
        sized(F16, 31, 32, 64),
        sized(F16, 32, 32, 64),
        // The second of these is the longest sum that a case may ask for.
        sized(Q8_0, 2, 1, 1 << 17),
        sized(F32, 2, 1, 1 << 20),
        // This needs 65,539 workgroups, which one row of a dispatch cannot hold.
        MulMatKeys {
            bs: [65_539, 1],
            ..sized(F32, 1, 1, 1)
        },
    ];
    // Every format also meets several rows of B, and a tile that is ragged on both sides.
    for type_a in ElementType::of_weights() {
        regression.extend([sized(type_a, 9, 3, 512), sized(type_a, 70, 35, 256)]);
        // A tail in k: an odd count of blocks, or of scalars. A longer block has one above, in 768.
        let odd_k = match type_a.block_len() {
            1 => 37,
            32 => 96,
            _ => continue,
        };
        regression.extend([sized(type_a, 7, 1, odd_k), sized(type_a, 9, 35, odd_k)]);
    }
    // Kernels for many rows of B, and for quantized weights, find their operands by code of their own.
    regression.extend(layouts(sized(F16, 33, 35, 40)));
    regression.extend(layouts(sized(Q4_0, 9, 35, 96)));
    regression.extend(layouts(sized(Q4_0, 9, 1, 96)));
    regression.extend(irregular(sized(F16, 9, 5, 24)));
    Catalog {
        smoke,
        extended,
        regression,
        perf: timed(),
    }
}

pub fn large(type_a: ElementType, n: usize) -> MulMatKeys {
    sized(type_a, LARGE_M, n, LARGE_K)
}

fn timed() -> Vec<MulMatKeys> {
    let mut products = Vec::new();
    for type_a in ElementType::of_weights() {
        for n in [1, 4, 8, 512] {
            products.push(large(type_a, n));
        }
    }
    products.push(MulMatKeys {
        v: 2,
        ..large(F16, 512)
    });
    products
}
