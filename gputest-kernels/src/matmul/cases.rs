//! The products that the suite declares.
//!
//! A software driver takes far longer to compile a kernel than to run a small case, so every format
//! meets a few shapes, and only a few formats meet every shape.

use gputest_runtime::prelude::*;

use super::format::Format::{self, Bf16, F16, F32, Q4_0, Q4K, Q6K, Q8_0};
use super::product::MulMat;
use super::tiling::Path;
use crate::param;

/// The matrix of a large model's feed-forward layer, which is what ggml times.
const LARGE: (usize, usize) = (4096, 14_336);

#[gputest(name("MUL_MAT"), cases(general().chain(timed())), requires_with(|p: &MulMat| p.requirements(None)))]
fn mul_mat(gpu: &Gpu, product: &MulMat) {
    product.check(gpu, None, &product.wgsl(gpu, None));
}

macro_rules! path_family {
    ($name:literal, $function:ident, $path:expr, $cases:expr) => {
        #[gputest(name($name), cases($cases), requires_with(|p: &MulMat| p.requirements(Some($path))))]
        fn $function(gpu: &Gpu, product: &MulMat) {
            product.check(gpu, Some($path), &product.wgsl(gpu, Some($path)));
        }
    };
}

path_family!("MUL_MAT_VECTOR", vector, Path::Vector, vector_cases());
path_family!("MUL_MAT_TILED", tiled, Path::Tiled, tiled_cases());
path_family!(
    "MUL_MAT_COOPERATIVE",
    cooperative,
    Path::Cooperative,
    cooperative_cases()
);

#[gputest(
    name("MUL_MAT_F32_SUM"),
    path = Path::ALL,
    category("smoke"),
    requires_with(|path| MulMat::OVERFLOWS_F16.requirements(Some(path))),
)]
fn f32_sum(gpu: &Gpu, path: Path) {
    let (product, path) = (MulMat::OVERFLOWS_F16, Some(path));
    product.check_f32_sum(gpu, path, &product.wgsl(gpu, path));
}

const fn of(type_a: Format, m: usize, n: usize, k: usize) -> MulMat {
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
    all.extend([[0, 2, 1, 3], [0, 1, 3, 2], [0, 3, 2, 1]].map(|per| MulMat { per, ..batched }));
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
    let least = product.type_a.alignment();
    [
        MulMat {
            pad: 16,
            offset_a: 32,
            ..view
        },
        MulMat {
            k_v: product.k + 256,
            pad: least,
            offset_a: least,
            ..view
        },
    ]
}

/// Sizes on both sides of each of `edges`, on one axis at a time.
fn around(product: MulMat, [m, n, k]: [&[usize]; 3]) -> Vec<MulMat> {
    let near = |edges: &[usize], step| {
        Vec::from_iter(
            edges
                .iter()
                .flat_map(|&edge| [edge - step, edge, edge + step]),
        )
    };
    let mut all = Vec::from_iter(near(m, 1).into_iter().map(|m| MulMat { m, ..product }));
    all.extend(near(n, 1).into_iter().map(|n| MulMat { n, ..product }));
    all.extend(
        near(k, product.type_a.block_len())
            .into_iter()
            .map(|k| MulMat { k, ..product }),
    );
    all
}

fn general() -> impl Iterator<Item = Case<MulMat>> {
    let smoke = [
        of(F32, 33, 35, 17),
        of(F16, 16, 1, 256),
        of(Q4_0, 70, 40, 96),
    ];
    let mut extended = vec![of(F32, 1, 1, 1), of(F32, 64, 8, 1152), of(F32, 64, 9, 1152)];
    for type_b in [F32, F16] {
        extended.extend(Format::ALL.map(|type_a| MulMat {
            type_b,
            ..of(type_a, 7, 1, 768)
        }));
    }
    extended.extend(layouts(of(F16, 9, 1, 40)));
    extended.extend(padded(of(F16, 9, 1, 40)));
    extended.extend([
        MulMat {
            m_v: 5120,
            bs: [3, 1],
            ..of(F16, 9, 1, 40)
        },
        MulMat {
            type_b: Bf16,
            ..of(F32, 7, 1, 768)
        },
        MulMat {
            type_b: Bf16,
            ..of(Bf16, 7, 1, 33)
        },
        MulMat {
            weights: true,
            ..of(Q6K, 7, 1, 768)
        },
        MulMat {
            src1: [0.0, 1.0],
            ..of(Q4K, 7, 1, 768)
        },
    ]);
    let mut regression = vec![
        of(F32, 200, 200, 1),
        of(F16, 31, 32, 64),
        of(F16, 32, 32, 64),
    ];
    regression.extend([of(Q8_0, 2, 1, 1 << 17), of(F32, 2, 1, 1 << 20)]);
    // 65,539 workgroups, which one row of a dispatch cannot hold.
    regression.push(MulMat {
        bs: [65_539, 1],
        ..of(F32, 1, 1, 1)
    });
    param::tiers(smoke, extended, regression)
}

fn large(type_a: Format, n: usize) -> MulMat {
    of(type_a, LARGE.0, n, LARGE.1)
}

fn timed() -> impl Iterator<Item = Case<MulMat>> {
    let grid = Format::ALL
        .into_iter()
        .flat_map(|type_a| [1, 4, 8, 512].map(|n| large(type_a, n)));
    grid.chain([MulMat {
        v: 2,
        ..large(F16, 512)
    }])
    .map(|product| product.category("perf"))
}

fn vector_cases() -> impl Iterator<Item = Case<MulMat>> {
    let smoke = [of(F16, 9, 3, 1152), of(Q4K, 5, 1, 512)];
    let mut extended = Vec::from(Format::ALL.map(|type_a| of(type_a, 5, 1, LARGE.1)));
    extended.extend([2, 4, 5, 8, 9, 19].map(|n| of(F16, 5, n, 72)));
    extended.extend([Q4_0, Q8_0, Q4K, Q6K].map(|type_a| of(type_a, 9, 2, 768)));
    let mut regression = around(of(F16, 3, 1, 24), [&[8], &[], &[8, 2048]]);
    regression.extend(around(of(Q4_0, 3, 1, 96), [&[8], &[], &[4096]]));
    regression.extend(
        [of(Q8_0, 5, 1, 96), of(Q6K, 5, 1, 256)]
            .into_iter()
            .flat_map(layouts),
    );
    regression.extend(
        [F32, F16]
            .into_iter()
            .flat_map(|type_a| irregular(of(type_a, 5, 1, 24))),
    );
    regression.push(of(Bf16, 5, 1, 129));
    let formats = [F32, Q4_0, Q8_0, Q4K, Q6K];
    regression.extend(
        formats
            .into_iter()
            .flat_map(|type_a| padded(of(type_a, 5, 1, 256))),
    );
    param::tiers(smoke, extended, regression)
}

/// What both of the paths that stage tiles must get right.
fn staged(dense: Format, formats: &[Format]) -> impl Iterator<Item = Case<MulMat>> + use<> {
    let smoke = [of(dense, 70, 67, 72)];
    let mut extended = Vec::from_iter(formats.iter().map(|&type_a| of(type_a, 37, 19, 768)));
    // The large tile, whole and ragged.
    extended.extend([of(dense, 256, 256, 64), of(dense, 133, 259, 72)]);
    // k is split, first into unequal parts.
    extended.extend([of(dense, 5, 11, 1576), of(dense, 5, 3, LARGE.1)]);
    let mut regression = around(of(dense, 3, 5, 24), [&[32, 64], &[32, 64], &[16, 64]]);
    regression.extend(around(of(dense, 130, 130, 24), [&[256], &[256], &[]]));
    regression.extend(around(of(Q4_0, 3, 5, 32), [&[], &[], &[96]]));
    regression.extend(
        [of(dense, 9, 5, 40), of(Q4_0, 9, 5, 96)]
            .into_iter()
            .flat_map(layouts),
    );
    regression.extend(irregular(of(F16, 9, 5, 24)));
    regression.extend(padded(of(Q4_0, 9, 5, 96)));
    regression.push(MulMat {
        type_b: Bf16,
        ..of(dense, 9, 5, 40)
    });
    regression.extend([
        of(dense, 1, 1, 1),
        MulMat {
            o: 2,
            ..of(dense, 1100, 3, 1024)
        },
    ]);
    param::tiers(smoke, extended, regression)
}

fn tiled_cases() -> impl Iterator<Item = Case<MulMat>> {
    let timed = [F16, Q4_0].map(|type_a| large(type_a, 512).category("perf"));
    staged(F32, &Format::ALL).chain(timed)
}

fn cooperative_cases() -> impl Iterator<Item = Case<MulMat>> {
    staged(F16, &[F16, Q4_0, Q8_0, Q4K, Q6K])
}
