//! The products that the suite declares.

use gputest_runtime::prelude::*;

use super::product::MulMat;
use crate::tensor::{self, Type};

#[gputest(name("MUL_MAT"), cases(cases()), requires_with(MulMat::requirements))]
fn mul_mat(gpu: &Gpu, product: &MulMat) {
    product.check(gpu, MulMat::WGSL);
}

#[gputest(
    name("MUL_MAT_F32_SUM"),
    type_a = [Type::F32, Type::F16],
    type_b = [Type::F32, Type::F16],
    category("smoke", if type_a == Type::F16 && type_b == Type::F16),
    category("extended", if type_a != type_b),
    requires_with(|type_a, type_b| MulMat { type_a, type_b, ..MulMat::plain(1, 1, 1) }.requirements()),
)]
fn f32_sum(gpu: &Gpu, type_a: Type, type_b: Type) {
    MulMat::check_f32_sum(type_a, type_b, gpu, MulMat::WGSL);
}

fn cases() -> impl Iterator<Item = Case<MulMat>> {
    let plain = MulMat::plain;
    let ragged = plain(33, 35, 17);
    let batched = MulMat { bs: [3, 2], nr: [2, 3], ..plain(9, 5, 20) };
    let smoke = vec![ragged, plain(16, 1, 256), batched];

    let mut extended =
        vec![plain(1, 1, 1), plain(32, 32, 16), plain(31, 31, 15), plain(64, 8, 1152)];
    extended.extend([[1, 1], [2, 1], [1, 2]].map(|nr| MulMat { nr, ..batched }));
    extended
        .extend([[0, 2, 1, 3], [0, 1, 3, 2], [0, 3, 2, 1]].map(|per| MulMat { per, ..batched }));
    extended.extend([1, 2].map(|v| MulMat { v, ..ragged }));

    let mut regression = vec![plain(129, 67, 257), plain(200, 200, 1), plain(5, 3, 14_336)];
    for edge in [3, 4, 5, 63, 64, 65] {
        regression.extend([plain(edge, 2, 7), plain(2, edge, 7), plain(7, 2, edge)]);
    }
    regression.extend([[1, 0, 2, 3], [2, 3, 1, 0]].map(|per| MulMat { per, v: 1, ..batched }));
    // 65,539 workgroups, which one row of a dispatch cannot hold.
    let large = MulMat { bs: [65_539, 1], ..plain(1, 1, 1) };
    let regression = in_every_type(regression).chain([large]);
    tensor::tiers(in_every_type(smoke), in_every_type(extended), regression)
}

fn in_every_type(cases: Vec<MulMat>) -> impl Iterator<Item = MulMat> {
    use Type::{F16, F32};
    let pairs = [(F32, F32), (F16, F32), (F32, F16), (F16, F16)];
    let typed = move |case| pairs.map(|(type_a, type_b)| MulMat { type_a, type_b, ..case });
    cases.into_iter().flat_map(typed)
}
