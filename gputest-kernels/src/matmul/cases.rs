//! The families, and the products that each path is tried on.

use gputest_runtime::prelude::*;
use strum::IntoEnumIterator;

use super::check::{OVERFLOWS_F16, ProductCheck};
use super::tiling::Path;
use crate::conformance::product_cases::{
    BF16, F16, F32, LARGE_K, Q4_0, Q4_K, Q6_K, Q8_0, around_k, around_m, around_n, irregular,
    large, layouts, padded, sized,
};
use crate::conformance::{Catalog, ElementType, MulMat, MulMatId, MulMatKeys, Op, WithHarder};

#[gputest(
    name("MUL_MAT"),
    cases(MulMat::cases()),
    requires_with(|op: &MulMat| ProductCheck::new(op, None).requirements()),
)]
fn mul_mat(gpu: &Gpu, op: &MulMat) {
    check(gpu, op, None);
}

#[gputest(
    name("MUL_MAT_ID"),
    cases(MulMatId::cases()),
    requires_with(|op: &MulMatId| ProductCheck::new(op, None).requirements()),
)]
fn mul_mat_id(gpu: &Gpu, op: &MulMatId) {
    check(gpu, op, None);
}

#[gputest(
    name("MUL_MAT_VECTOR"),
    cases(declared(vector_cases())),
    requires_with(|op: &MulMat| ProductCheck::new(op, Some(Path::Vector)).requirements()),
)]
fn vector(gpu: &Gpu, op: &MulMat) {
    check(gpu, op, Some(Path::Vector));
}

#[gputest(
    name("MUL_MAT_TILED"),
    cases(declared(tiled_cases())),
    requires_with(|op: &MulMat| ProductCheck::new(op, Some(Path::Tiled)).requirements()),
)]
fn tiled(gpu: &Gpu, op: &MulMat) {
    check(gpu, op, Some(Path::Tiled));
}

#[gputest(
    name("MUL_MAT_COOPERATIVE"),
    cases(declared(cooperative_cases())),
    requires_with(|op: &MulMat| ProductCheck::new(op, Some(Path::Cooperative)).requirements()),
)]
fn cooperative(gpu: &Gpu, op: &MulMat) {
    check(gpu, op, Some(Path::Cooperative));
}

#[gputest(
    name("MUL_MAT_F32_SUM"),
    path = Path::iter(),
    category("smoke"),
    requires_with(|path| ProductCheck::new(&MulMat::from_keys(OVERFLOWS_F16), Some(path)).requirements()),
)]
fn f32_sum(gpu: &Gpu, path: Path) {
    let case = ProductCheck::new(&MulMat::from_keys(OVERFLOWS_F16), Some(path));
    case.check_f32_sum(gpu, &case.wgsl(gpu));
}

fn check(gpu: &Gpu, op: &impl Op, path: Option<Path>) {
    let case = ProductCheck::new(op, path);
    case.check(gpu, &case.wgsl(gpu));
}

fn declared(catalog: Catalog<MulMatKeys>) -> Vec<Case<MulMat>> {
    catalog
        .map(|keys| MulMat {
            case: WithHarder::plain(keys),
        })
        .into_cases()
}

fn vector_cases() -> Catalog<MulMatKeys> {
    let smoke = vec![sized(F16, 9, 3, 1152), sized(Q4_K, 5, 1, 512)];

    let mut extended = Vec::new();
    for type_a in ElementType::of_weights() {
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
    // Each reader moves bytes into place as the alignment of its blocks requires.
    let quantized = ElementType::of_weights().filter(|element| element.is_quantized());
    for type_a in quantized.chain([F32]) {
        regression.extend(padded(sized(type_a, 5, 1, 256)));
    }
    Catalog {
        smoke,
        extended,
        regression,
        perf: Vec::new(),
    }
}

/// The cases of both paths that stage tiles in workgroup memory. Most have an A of the type
/// `dense`, and each of `formats` gets one.
fn staged_cases(dense: ElementType, formats: &[ElementType]) -> Catalog<MulMatKeys> {
    let smoke = vec![sized(dense, 70, 67, 72)];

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
    regression.push(MulMatKeys {
        type_b: BF16,
        ..sized(dense, 9, 5, 40)
    });
    regression.push(sized(dense, 1, 1, 1));
    regression.push(MulMatKeys {
        o: 2,
        ..sized(dense, 1100, 3, 1024)
    });
    Catalog {
        smoke,
        extended,
        regression,
        perf: Vec::new(),
    }
}

fn tiled_cases() -> Catalog<MulMatKeys> {
    let formats: Vec<_> = ElementType::of_weights().collect();
    Catalog {
        perf: vec![large(F16, 512), large(Q4_0, 512)],
        ..staged_cases(F32, &formats)
    }
}

fn cooperative_cases() -> Catalog<MulMatKeys> {
    // This path rounds its operands to f16, which cannot hold the range of f32 or bf16.
    let quantized = ElementType::of_weights().filter(|element| element.is_quantized());
    staged_cases(F16, &Vec::from_iter([F16].into_iter().chain(quantized)))
}
