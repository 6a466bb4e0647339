//! Plants faults in the strict functions, to show that `MATH_STRICT` finds them.

use gputest_kernels::__private::{Strict, WgslFloat};
use gputest_kernels::math::{Inputs, STRICT_F16_WGSL, STRICT_WGSL, StandardFunction};
use gputest_runtime::prelude::*;
use strum::{EnumIter, IntoEnumIterator};

use crate::plant::catches;

#[derive(Clone, Copy, Param, EnumIter)]
enum StrictFault {
    PastTheBound,
    FlushedNormal,
    FlushedSubnormal,
    PlusZeroForMinusZero,
    SubnormalLosesItsSign,
    TiesAway,
    RoundedTwice,
    UnsignedPower,
    RoughLogarithm,
    ShortReduction,
    UncorrectedDivision,
    FractOfOne,
}

#[gputest(
    name("PLANTED_MATH_STRICT"),
    fault = StrictFault::iter(),
    category("smoke", if matches!(fault, StrictFault::PastTheBound)),
)]
fn strict(gpu: &Gpu, fault: StrictFault) {
    use StandardFunction::*;
    let (op, edit) = match fault {
        // Rounding makes that as much as 3.5 ULPs, where 3 are allowed.
        StrictFault::PastTheBound => (Sqrt, ("+ up;", "+ up + 3u * u32(split.x != 0u);")),
        StrictFault::FlushedNormal => (
            Exp2,
            ("+ split.y + up", "+ (split.y + up) * u32(biased != 1)"),
        ),
        StrictFault::FlushedSubnormal => (
            Exp2,
            ("+ split.y + up", "+ (split.y + up) * u32(biased > 0)"),
        ),
        StrictFault::PlusZeroForMinusZero => (
            Fmod,
            (
                "(x.negative, y.exponent, rest)",
                "(x.negative && rest != 0u, y.exponent, rest)",
            ),
        ),
        StrictFault::SubnormalLosesItsSign => (
            Trunc,
            (
                "(x.negative, x.exponent, whole)",
                "(x.negative && (x.exponent >= -126 || _soft_is_zero(x)), x.exponent, whole)",
            ),
        ),
        StrictFault::TiesAway => (Rint, (" && _soft_is_odd(_soft_trunc(x))", "")),
        StrictFault::RoundedTwice => (Fma, (" | u32(x.mantissa.x != 0u)", "")),
        StrictFault::UnsignedPower => (Pow, ("x.negative && _soft_is_odd(y)", "false")),
        // The error is under 1 ULP in the logarithm itself.
        StrictFault::RoughLogarithm => (Pow, ("_SOFT_UNIT / 9) + ", "_SOFT_UNIT / 7) + ")),
        // It shows only in huge arguments that are very near a multiple of pi.
        StrictFault::ShortReduction => (
            Sin,
            ("_SoftU64(tail, head)", "_SoftU64(tail & 0xffff0000u, head)"),
        ),
        StrictFault::UncorrectedDivision => (Fmod, (" - u32(twice)", "")),
        StrictFault::FractOfOne => (
            Fract,
            ("_soft_floor(x)), under_one)", "_soft_floor(x)), _SOFT_ONE)"),
        ),
    };
    let case = Strict {
        op,
        r#type: WgslFloat::F32,
        inputs: Inputs::Sampled,
    };
    catches(gpu, STRICT_WGSL, edit, |gpu, wgsl| case.check(gpu, wgsl));
}

/// The faulty sum is rounded to f32 on its way to f16.
#[gputest(
    name("PLANTED_MATH_STRICT_F16"),
    requires(SHADER_F16),
    category("smoke")
)]
fn through_f32(gpu: &Gpu) {
    let case = Strict {
        op: StandardFunction::Fma,
        r#type: WgslFloat::F16,
        inputs: Inputs::Sampled,
    };
    let edit = (
        "_soft_fma(_soft_of_f16(x), _soft_of_f16(y), _soft_of_f16(z))",
        "_soft_of_f32(_soft_to_f32(_soft_fma(_soft_of_f16(x), _soft_of_f16(y), _soft_of_f16(z))))",
    );
    catches(gpu, STRICT_F16_WGSL, edit, |gpu, wgsl| {
        case.check(gpu, wgsl)
    });
}
