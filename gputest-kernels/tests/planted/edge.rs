//! Plants faults in the strict functions, to show that `EdgeCases` finds them.

use gputest_kernels::math::{EdgeCases, Float, STRICT_F16_WGSL, STRICT_WGSL, StandardFunction};
use gputest_runtime::prelude::*;
use strum::{EnumIter, IntoEnumIterator};

use crate::plant::{Edit, catches, edited, report_of, wrong_value};

const LOSE_MINUS_ZERO: Edit = (
    "format.sign, x.negative)",
    "format.sign, x.negative && !_soft_is_zero(x))",
);
const NAN_FOR_INFINITY: Edit = ("(finite, infinity,", "(finite, infinity + 1u,");

#[derive(Clone, Copy, Param, EnumIter)]
enum EdgeFault {
    PlusZeroForMinusZero,
    NanForInfinity,
    LargestForInfinity,
    InfinityForNan,
    FlushedNormal,
    FlushedSubnormal,
    OneUlpOff,
    IgnoredInteger,
    WrongExponent,
    WrongWhole,
    WrongLastComponent,
}

#[gputest(
    name("PLANTED_MATH_EDGE"),
    T = [f32, f16],
    fault = EdgeFault::iter(),
    requires(T::FEATURES),
    category("smoke", if matches!(fault, EdgeFault::PlusZeroForMinusZero) && size_of::<T>() == 4),
)]
fn edge<T: Float>(gpu: &Gpu, fault: EdgeFault) {
    use StandardFunction::*;
    // A `#` stands for the suffix that the function has in this type.
    let (function, call, edit) = match fault {
        EdgeFault::PlusZeroForMinusZero => (Ceil, "strict_ceil#", LOSE_MINUS_ZERO),
        EdgeFault::NanForInfinity => (Exp2, "strict_exp2#", NAN_FOR_INFINITY),
        EdgeFault::LargestForInfinity => (
            Exp2,
            "strict_exp2#",
            ("(finite, infinity,", "(finite, infinity - 1u,"),
        ),
        EdgeFault::InfinityForNan => (
            Sqrt,
            "strict_sqrt#",
            (" | (1u << (format.fraction_bits - 1u))", ""),
        ),
        EdgeFault::FlushedNormal => (
            Sqrt,
            "strict_sqrt#",
            ("0u, biased == 0)", "0u, biased <= 1)"),
        ),
        EdgeFault::FlushedSubnormal => (
            Nextafter,
            "strict_nextafter#",
            ("_soft_unpack(1u,", "_soft_unpack(0u,"),
        ),
        EdgeFault::OneUlpOff => (
            Atan,
            "strict_atan#",
            ("+ up;", "+ up + u32(split.x != 0u);"),
        ),
        EdgeFault::IgnoredInteger => (Pown, "strict_pown#", ("(x, _soft_from_i32(n))", "(x, x)")),
        EdgeFault::WrongExponent => (
            Frexp,
            "strict_frexp#(x).fract, strict_frexp#(x).exp",
            ("select(0, x.exponent + 1,", "select(-1, x.exponent + 1,"),
        ),
        EdgeFault::WrongWhole => (
            Modf,
            "strict_modf#(x).fract, strict_modf#(x).whole",
            ("))), strict_trunc", "))), strict_floor"),
        ),
        EdgeFault::WrongLastComponent => (
            Normalize,
            "strict_normalize#",
            ("multiply(z, scale)", "multiply(y, scale)"),
        ),
    };
    let is_f32 = size_of::<T>() == 4;
    let wgsl = if is_f32 { STRICT_WGSL } else { STRICT_F16_WGSL };
    let suffix = if is_f32 { "" } else { "_f16" };
    let call = call.replace('#', suffix);
    catches(gpu, wgsl, edit, |gpu, wgsl| {
        EdgeCases::of(function).check::<T>(gpu, wgsl, &call)
    });
}

#[gputest(name("PLANTED_MATH_EDGE_REPORT"), category("smoke"))]
fn every_wrong_row_is_listed_with_its_source(gpu: &Gpu) {
    let rint = EdgeCases::of(StandardFunction::Rint);
    let report = report_of(gpu, STRICT_WGSL, LOSE_MINUS_ZERO, |gpu, wgsl| {
        rint.check::<f32>(gpu, wgsl, "strict_rint");
    });
    let expected = "wrong value: `strict_rint(x)` is wrong on 4 of 8 edge cases in f32
  rint(-0) = +0, expected -0 [C99 F.9.6.3 + F.9.6.4]
  rint(-0.5) = +0, expected -0 [OpenCL C 7.5.1]
  rint(-0.25) = +0, expected -0 [OpenCL C 7.5.1]
  rint(-1.1754944e-38) = +0, expected -0 [OpenCL C 7.5.1]";
    assert!(report.starts_with(expected), "{report}");
}

/// Each option forgives its own fault, and not the other's.
#[gputest(name("PLANTED_MATH_EDGE_OPTIONS"), category("smoke"))]
fn options_forgive_only_what_they_say(gpu: &Gpu) {
    let ceil = EdgeCases::of(StandardFunction::Ceil);
    let wrong_zero = edited(STRICT_WGSL, LOSE_MINUS_ZERO);
    let wrong_infinity = edited(STRICT_WGSL, NAN_FOR_INFINITY);
    for (rows, forgiven, caught) in [
        (ceil.no_signed_zeros(), &wrong_zero, &wrong_infinity),
        (ceil.only_finite(), &wrong_infinity, &wrong_zero),
    ] {
        rows.check::<f32>(gpu, forgiven, "strict_ceil");
        wrong_value(gpu, |gpu| rows.check::<f32>(gpu, caught, "strict_ceil"));
    }
}

#[gputest(name("PLANTED_MATH_EDGE_MISUSE"), category("smoke"))]
fn a_check_of_nothing_or_of_half_is_refused(gpu: &Gpu) {
    use StandardFunction::{Exp10, Fabs, Modf};
    // The control also has a kernel and a binding of its own.
    let source = "
        @group(0) @binding(0) var<storage, read_write> own: f32;
        fn size(x: f32) -> f32 { return bitcast<f32>(bitcast<u32>(x) & 0x7fffffffu); }
        @compute @workgroup_size(1) fn main() { own = size(own); }";
    EdgeCases::of(Fabs)
        .only_finite()
        .check::<f32>(gpu, source, "size");
    for (rows, reason) in [
        (
            EdgeCases::of(Exp10).only_finite(),
            "no edge case of exp10 is finite",
        ),
        (EdgeCases::of(Modf), "modf has two results"),
    ] {
        let report = gpu.must_fail(|gpu| rows.check::<f32>(gpu, source, "size"));
        assert!(report.contains(reason), "{report}");
    }
}
