//! The products that the suite declares.
//!
//! A software driver takes far longer to compile a kernel than to run a small case, so every format
//! meets a few shapes, and only a few formats meet every shape.

use gputest_runtime::prelude::*;
use strum::IntoEnumIterator;

use super::check::{MulMatCheck, OVERFLOWS_F16};
use super::product::MulMat;
use super::tiling::Path;
use crate::param;
use crate::tensor::ElementType;

// Short names for the lists below, since `use` cannot import an associated constant.
const F32: ElementType = ElementType::F32;
const F16: ElementType = ElementType::F16;
const BF16: ElementType = ElementType::BF16;
const Q4_0: ElementType = ElementType::Q4_0;
const Q8_0: ElementType = ElementType::Q8_0;
const Q4_K: ElementType = ElementType::Q4_K;
const Q6_K: ElementType = ElementType::Q6_K;

// The matrix of a large model's feed-forward layer, which is what ggml times.
const LARGE_M: usize = 4096;
const LARGE_K: usize = 14_336;

#[gputest(
    name("MUL_MAT"),
    cases(general_cases().chain(timed_cases())),
    requires_with(|product: &MulMat| MulMatCheck::on_best_path(*product).requirements()),
)]
fn mul_mat(gpu: &Gpu, product: &MulMat) {
    let case = MulMatCheck::on_best_path(*product);
    case.check(gpu, &case.wgsl(gpu));
}

#[gputest(
    name("MUL_MAT_VECTOR"),
    cases(vector_cases()),
    requires_with(|product: &MulMat| MulMatCheck::on_path(*product, Path::Vector).requirements()),
)]
fn vector(gpu: &Gpu, product: &MulMat) {
    let case = MulMatCheck::on_path(*product, Path::Vector);
    case.check(gpu, &case.wgsl(gpu));
}

#[gputest(
    name("MUL_MAT_TILED"),
    cases(tiled_cases()),
    requires_with(|product: &MulMat| MulMatCheck::on_path(*product, Path::Tiled).requirements()),
)]
fn tiled(gpu: &Gpu, product: &MulMat) {
    let case = MulMatCheck::on_path(*product, Path::Tiled);
    case.check(gpu, &case.wgsl(gpu));
}

#[gputest(
    name("MUL_MAT_COOPERATIVE"),
    cases(cooperative_cases()),
    requires_with(|product: &MulMat| MulMatCheck::on_path(*product, Path::Cooperative).requirements()),
)]
fn cooperative(gpu: &Gpu, product: &MulMat) {
    let case = MulMatCheck::on_path(*product, Path::Cooperative);
    case.check(gpu, &case.wgsl(gpu));
}

#[gputest(
    name("MUL_MAT_F32_SUM"),
    path = Path::iter(),
    category("smoke"),
    requires_with(|path| MulMatCheck::on_path(OVERFLOWS_F16, path).requirements()),
)]
fn f32_sum(gpu: &Gpu, path: Path) {
    let case = MulMatCheck::on_path(OVERFLOWS_F16, path);
    case.check_f32_sum(gpu, &case.wgsl(gpu));
}

/// One product of contiguous matrices, with B in f32.
const fn sized(type_a: ElementType, m: usize, n: usize, k: usize) -> MulMat {
    MulMat {
        type_a,
        ..MulMat::plain(m, n, k)
    }
}

/// Every way to store the inputs, on a product whose `k` is whole blocks.
fn layouts(product: MulMat) -> Vec<MulMat> {
    let batched = MulMat {
        bs: [3, 2],
        nr: [2, 3],
        ..product
    };
    let mut all = vec![
        batched,
        MulMat { v: 1, ..product },
        MulMat { o: 3, ..batched },
    ];
    all.push(MulMat {
        k_v: product.k + 256,
        ..batched
    });
    // Blocks run along k, so these orders all keep that axis innermost.
    for per in [[0, 2, 1, 3], [0, 1, 3, 2], [0, 3, 2, 1]] {
        all.push(MulMat { per, ..batched });
    }
    all
}

/// Layouts that only unquantized inputs can have. All but the last are read an element at a time.
fn irregular(product: MulMat) -> Vec<MulMat> {
    let batched = MulMat {
        bs: [3, 2],
        nr: [2, 1],
        type_b: product.type_a,
        ..product
    };
    vec![
        MulMat {
            k_v: product.k + 1,
            ..batched
        },
        MulMat {
            per: [1, 0, 2, 3],
            ..batched
        },
        MulMat {
            per: [2, 3, 1, 0],
            v: 1,
            src_overlap: true,
            ..batched
        },
        MulMat {
            src_overlap: true,
            ..batched
        },
    ]
}

/// A as a view with spare rows, padding and an offset: aligned, and then as little as it can be.
fn padded(product: MulMat) -> [MulMat; 2] {
    let view = MulMat {
        bs: [3, 2],
        nr: [2, 1],
        m_v: product.m + 2,
        ..product
    };
    let alignment = product.type_a.alignment();
    [
        MulMat {
            pad: 16,
            offset_a: 32,
            ..view
        },
        MulMat {
            k_v: product.k + 256,
            pad: alignment,
            offset_a: alignment,
            ..view
        },
    ]
}

/// Copies of `product` with an m just under, at and just over each of `edges`.
fn around_m(product: MulMat, edges: &[usize]) -> Vec<MulMat> {
    let sizes = sizes_around(edges, 1);
    sizes.into_iter().map(|m| MulMat { m, ..product }).collect()
}

/// Copies of `product` with an n just under, at and just over each of `edges`.
fn around_n(product: MulMat, edges: &[usize]) -> Vec<MulMat> {
    let sizes = sizes_around(edges, 1);
    sizes.into_iter().map(|n| MulMat { n, ..product }).collect()
}

/// Copies of `product` with a k just under, at and just over each of `edges`.
fn around_k(product: MulMat, edges: &[usize]) -> Vec<MulMat> {
    // A row must be whole blocks, so the nearest lengths are a block away.
    let sizes = sizes_around(edges, product.type_a.block_len());
    sizes.into_iter().map(|k| MulMat { k, ..product }).collect()
}

fn sizes_around(edges: &[usize], step: usize) -> Vec<usize> {
    let mut sizes = Vec::new();
    for &edge in edges {
        sizes.extend([edge - step, edge, edge + step]);
    }
    sizes
}

fn general_cases() -> impl Iterator<Item = Case<MulMat>> {
    let smoke = [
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
        for type_a in ElementType::all() {
            extended.push(MulMat {
                type_b,
                ..sized(type_a, 7, 1, 768)
            });
        }
    }
    extended.extend(layouts(sized(F16, 9, 1, 40)));
    extended.extend(padded(sized(F16, 9, 1, 40)));
    extended.extend([
        MulMat {
            m_v: 5120,
            bs: [3, 1],
            ..sized(F16, 9, 1, 40)
        },
        MulMat {
            type_b: BF16,
            ..sized(F32, 7, 1, 768)
        },
        MulMat {
            type_b: BF16,
            ..sized(BF16, 7, 1, 33)
        },
        MulMat {
            weights: true,
            ..sized(Q6_K, 7, 1, 768)
        },
        MulMat {
            src1: [0.0, 1.0],
            ..sized(Q4_K, 7, 1, 768)
        },
    ]);

    let regression = [
        sized(F32, 200, 200, 1),
        // Cooperative matrices are preferred from 32 rows.
        sized(F16, 31, 32, 64),
        sized(F16, 32, 32, 64),
        // These are the longest sums that a case may ask for.
        sized(Q8_0, 2, 1, 1 << 17),
        sized(F32, 2, 1, 1 << 20),
        // This needs 65,539 workgroups, which one row of a dispatch cannot hold.
        MulMat {
            bs: [65_539, 1],
            ..sized(F32, 1, 1, 1)
        },
    ];
    param::tiers(smoke, extended, regression)
}

fn large(type_a: ElementType, n: usize) -> MulMat {
    sized(type_a, LARGE_M, n, LARGE_K)
}

fn timed_cases() -> impl Iterator<Item = Case<MulMat>> {
    let mut products = Vec::new();
    for type_a in ElementType::all() {
        for n in [1, 4, 8, 512] {
            products.push(large(type_a, n));
        }
    }
    products.push(MulMat {
        v: 2,
        ..large(F16, 512)
    });
    products.into_iter().map(|product| product.category("perf"))
}

fn vector_cases() -> impl Iterator<Item = Case<MulMat>> {
    let smoke = [sized(F16, 9, 3, 1152), sized(Q4_K, 5, 1, 512)];

    let mut extended = Vec::new();
    for type_a in ElementType::all() {
        extended.push(sized(type_a, 5, 1, LARGE_K));
    }
    // A workgroup takes 1, 2, 4 or 8 rows of B, so some of these leave a tile part empty.
    for n in [2, 4, 5, 8, 9, 19] {
        extended.push(sized(F16, 5, n, 72));
    }
    for type_a in [Q4_0, Q8_0, Q4_K, Q6_K] {
        extended.push(sized(type_a, 9, 2, 768));
    }

    let mut regression = Vec::new();
    regression.extend(around_m(sized(F16, 3, 1, 24), &[8]));
    regression.extend(around_k(sized(F16, 3, 1, 24), &[8, 2048]));
    regression.extend(around_m(sized(Q4_0, 3, 1, 96), &[8]));
    regression.extend(around_k(sized(Q4_0, 3, 1, 96), &[4096]));
    regression.extend(layouts(sized(Q8_0, 5, 1, 96)));
    regression.extend(layouts(sized(Q6_K, 5, 1, 256)));
    for type_a in [F32, F16] {
        regression.extend(irregular(sized(type_a, 5, 1, 24)));
    }
    regression.push(sized(BF16, 5, 1, 129));
    for type_a in [F32, Q4_0, Q8_0, Q4_K, Q6_K] {
        regression.extend(padded(sized(type_a, 5, 1, 256)));
    }
    param::tiers(smoke, extended, regression)
}

/// The cases of both paths that stage tiles in workgroup memory. Most have an A of the type
/// `dense`, and each of `formats` gets one.
fn staged_cases(
    dense: ElementType,
    formats: &[ElementType],
) -> impl Iterator<Item = Case<MulMat>> + use<> {
    let smoke = [sized(dense, 70, 67, 72)];

    let mut extended = Vec::new();
    for &type_a in formats {
        extended.push(sized(type_a, 37, 19, 768));
    }
    // These take the large tile, whole and ragged.
    extended.extend([sized(dense, 256, 256, 64), sized(dense, 133, 259, 72)]);
    // These split k, the first into unequal parts.
    extended.extend([sized(dense, 5, 11, 1576), sized(dense, 5, 3, LARGE_K)]);

    let mut regression = Vec::new();
    let small_tile = sized(dense, 3, 5, 24);
    regression.extend(around_m(small_tile, &[32, 64]));
    regression.extend(around_n(small_tile, &[32, 64]));
    regression.extend(around_k(small_tile, &[16, 64]));
    let large_tile = sized(dense, 130, 130, 24);
    regression.extend(around_m(large_tile, &[256]));
    regression.extend(around_n(large_tile, &[256]));
    regression.extend(around_k(sized(Q4_0, 3, 5, 32), &[96]));
    regression.extend(layouts(sized(dense, 9, 5, 40)));
    regression.extend(layouts(sized(Q4_0, 9, 5, 96)));
    regression.extend(irregular(sized(F16, 9, 5, 24)));
    regression.extend(padded(sized(Q4_0, 9, 5, 96)));
    regression.push(MulMat {
        type_b: BF16,
        ..sized(dense, 9, 5, 40)
    });
    regression.push(sized(dense, 1, 1, 1));
    regression.push(MulMat {
        o: 2,
        ..sized(dense, 1100, 3, 1024)
    });
    param::tiers(smoke, extended, regression)
}

fn tiled_cases() -> impl Iterator<Item = Case<MulMat>> {
    let formats: Vec<_> = ElementType::all().collect();
    let timed = [F16, Q4_0].map(|type_a| large(type_a, 512).category("perf"));
    staged_cases(F32, &formats).chain(timed)
}

fn cooperative_cases() -> impl Iterator<Item = Case<MulMat>> {
    // This path rounds its operands to f16, which cannot hold the range of f32 or bf16.
    staged_cases(F16, &[F16, Q4_0, Q8_0, Q4_K, Q6_K])
}
