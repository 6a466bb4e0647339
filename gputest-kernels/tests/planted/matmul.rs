use gputest_kernels::__private::{MulMat, Type};
use gputest_runtime::prelude::*;

use crate::catches;

#[derive(Clone, Copy, Param)]
enum Fault {
    WholeSlicesOnly,
    OneTermDropped,
    OneElementOff,
    TransposedBlock,
    InterleavedBroadcast,
    DenseRows,
    ShortOperands,
}

#[gputest(
    name("PLANTED_MUL_MAT"),
    fault = {
        use Fault::*;
        [
            WholeSlicesOnly, OneTermDropped, OneElementOff, TransposedBlock, InterleavedBroadcast,
            DenseRows, ShortOperands,
        ]
    },
    category("smoke"),
)]
fn mul_mat(gpu: &Gpu, fault: Fault) {
    let small = MulMat { bs: [3, 2], nr: [2, 2], v: 1, ..MulMat::plain(33, 9, 40) };
    // Here the bound of a rounded sum is wider than any one term.
    let long = MulMat::plain(5, 3, 14_336);
    let (product, edit) = match fault {
        Fault::WholeSlicesOnly => (small, ("start < args.k", "start + DEPTH <= args.k")),
        Fault::OneTermDropped => (long, ("args.k - start)", "args.k - 1u - start)")),
        Fault::OneElementOff => (long, ("] = sums[", "] = f32(i == 4u && j == 2u) + sums[")),
        Fault::TransposedBlock => (small, ("= sums[", "= transpose(sums)[")),
        Fault::InterleavedBroadcast => {
            (small, ("tile.zw / args.repeats", "tile.zw % (tiles.zw / args.repeats)"))
        }
        Fault::DenseRows => (small, ("args.a_strides.y", "args.k")),
        // Keeps f16's 11 bits, which the integers survive.
        Fault::ShortOperands => (
            small,
            (
                "= a_slice[l][lane.x]",
                "= bitcast<vec4<f32>>(bitcast<vec4<u32>>(a_slice[l][lane.x]) & vec4(0xffffe000u))",
            ),
        ),
    };
    catches(gpu, MulMat::WGSL, edit, |gpu, wgsl| product.check(gpu, wgsl));
}

#[gputest(name("PLANTED_MUL_MAT_F32_SUM"), requires(SHADER_F16), category("smoke"))]
fn f16_accumulator(gpu: &Gpu) {
    let edit = (
        "sums += mat4x4<f32>(p * q.x, p * q.y, p * q.z, p * q.w);",
        "
        sums[0] = vec4<f32>(vec4<f16>(sums[0]) + vec4<f16>(p * q.x));",
    );
    catches(gpu, MulMat::WGSL, edit, |gpu, wgsl| {
        MulMat::check_f32_sum(Type::F16, Type::F16, gpu, wgsl);
    });
}
