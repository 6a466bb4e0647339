//! Faults in the kernels of the tensor operations.

use gputest_kernels::__private::{
    Binary, BinaryCheck, FloatType, Mode, Operator, RmsNorm, Rope, RopeCheck, SecondType, Silu,
    SoftMax, SoftMaxCheck,
};
use gputest_runtime::prelude::*;
use strum::{EnumIter, IntoEnumIterator};

use crate::plant::{DENSE_INPUT, Edit, catches};
use crate::rope_fault::RopeFault;

/// More workgroups than one axis of a dispatch holds.
const PAST_THE_LIMIT: usize = 65_537;

/// The kernel ignores all axes of the dispatch but the first.
const ONE_AXIS: Edit = ("workgroup_index(group, groups)", "group.x");
/// The last workgroup does nothing.
const LOST_WORKGROUP: Edit = ("if at.w >=", "if group.x == groups.x - 1u || at.w >=");
/// The sum of a row leaves out its last term.
const DROPPED_TERM: Edit = ("term < width", "term + 1u < width");
/// A workgroup's reduction skips its first step.
const HALF_THE_LANES: Edit = ("LANES / 2u", "LANES / 4u");

fn type_of<T: Number>() -> FloatType {
    FloatType::parse_value(T::TYPE_NAME).expect("T is one of the tensor types")
}

#[derive(Clone, Copy, PartialEq, Param, EnumIter)]
enum BinaryFault {
    OtherOperator,
    ClampedBroadcast,
    DroppedOperand,
    RepeatedOperand,
    LostTail,
    ThreeUlpsOff,
    ChainInHalves,
    NotPermuted,
    NoOffset,
    DenseFirstOperand,
    OneAxis,
    SecondOperandNarrowed,
    SecondOperandAsF16,
}

#[gputest(
    name("PLANTED_ADD"),
    fault = BinaryFault::iter(),
    category("smoke", if fault != BinaryFault::OneAxis),
)]
fn add(gpu: &Gpu, fault: BinaryFault) {
    binary(gpu, Operator::Add, fault);
}

// The kernel is ADD's, so the one slow fault is not planted twice.
#[gputest(
    name("PLANTED_MUL"),
    fault = BinaryFault::iter().filter(|&fault| fault != BinaryFault::OneAxis),
    category("smoke"),
)]
fn mul(gpu: &Gpu, fault: BinaryFault) {
    binary(gpu, Operator::Mul, fault);
}

fn binary(gpu: &Gpu, operator: Operator, fault: BinaryFault) {
    use BinaryFault::*;
    let plain = Binary::plain([7, 5, 3, 3], [2, 1, 1, 2]);
    let chain = Binary { nf: 3, ..plain };
    let overlap = Binary {
        src_overlap: true,
        ..plain
    };
    let (case, edit) = match fault {
        OtherOperator => (plain, ("args.multiply == 1u", "args.multiply == 0u")),
        ClampedBroadcast => (plain, ("at % args.b_shape", "min(at, args.b_shape - 1u)")),
        DroppedOperand => (chain, ("operand < args", "operand + 1u < args")),
        RepeatedOperand => (chain, ("operand * args.b_step + ", "")),
        LostTail => (plain, LOST_WORKGROUP),
        ThreeUlpsOff => (
            plain,
            ("out_item(value)", "bitcast<f32>(bitcast<u32>(value) + 3u)"),
        ),
        ChainInHalves => (
            chain,
            (
                "result + next, result * next",
                "quantizeToF16(result) + next, quantizeToF16(result) * next",
            ),
        ),
        NotPermuted => (
            Binary {
                perm1: true,
                ..plain
            },
            ("args.b_strides)", "vec4(1u, 7u, 35u, 105u))"),
        ),
        NoOffset => (overlap, ("args.b_offset + ", "")),
        DenseFirstOperand => (overlap, ("dot(at, args.a_strides)", "index")),
        SecondOperandNarrowed => (
            Binary {
                r#type: FloatType::Bf16,
                type_b: SecondType::F32,
                ..plain
            },
            (
                "f32(b[index])",
                "bitcast<f32>(round_to_bf16(b[index]) << 16u)",
            ),
        ),
        SecondOperandAsF16 => (
            Binary {
                type_b: SecondType::Bf16,
                ..plain
            },
            (
                "bitcast<f32>((b[index / 2u] >> (index % 2u * 16u)) << 16u)",
                "unpack2x16float(b[index / 2u])[index % 2u]",
            ),
        ),
        OneAxis => (
            Binary::plain([256, 1, 1, 1], [1, PAST_THE_LIMIT, 1, 1]),
            ONE_AXIS,
        ),
    };
    let check = BinaryCheck::new(case, operator);
    catches(gpu, &check.wgsl(), edit, |gpu, wgsl| check.check(gpu, wgsl));
}

#[derive(Clone, Copy, PartialEq, Param, EnumIter)]
enum SiluFault {
    OnlySigmoid,
    Relu,
    RoughLog2E,
    CutTail,
    DenseInput,
    LostTail,
}

#[gputest(name("PLANTED_SILU"), fault = SiluFault::iter(), category("smoke"))]
fn silu(gpu: &Gpu, fault: SiluFault) {
    use SiluFault::*;
    let edit = match fault {
        OnlySigmoid => ("value * select", "select"),
        Relu => ("exp(-abs(value))", "0.0"),
        RoughLog2E => ("exp(-abs(value))", "exp2(-abs(value) * 1.4427)"),
        // This is wrong by under 1e-24, which no metric of the whole tensor can see.
        CutTail => (
            "exp(-abs(value))",
            "select(exp(-abs(value)), 0.0, value < -60.0)",
        ),
        DenseInput => DENSE_INPUT,
        LostTail => LOST_WORKGROUP,
    };
    let case = Silu {
        v: true,
        ..Silu::plain([70, 5, 3, 2])
    };
    catches(gpu, &case.wgsl(), edit, |gpu, wgsl| case.check(gpu, wgsl));
}

#[derive(Clone, Copy, PartialEq, Param, EnumIter)]
enum NormFault {
    NoEps,
    EpsOutsideRoot,
    SampleVariance,
    SquaresInHalves,
    DroppedTerm,
    DroppedTermOfMany,
    HalfTheLanes,
    DenseInput,
    WritesInGap,
    OneAxis,
}

#[gputest(
    name("PLANTED_RMS_NORM"),
    fault = NormFault::iter(),
    category("smoke", if fault != NormFault::OneAxis),
)]
fn rms_norm(gpu: &Gpu, fault: NormFault) {
    use NormFault::*;
    let view = RmsNorm {
        v: true,
        ..RmsNorm::plain([2050, 7, 4, 2])
    };
    let (case, edit) = match fault {
        NoEps => (view, (" + eps)", ")")),
        EpsOutsideRoot => (
            view,
            (
                "inverseSqrt(reduce(SUM, lane, squares) / f32(width) + eps)",
                "1.0 / (sqrt(reduce(SUM, lane, squares) / f32(width)) + eps)",
            ),
        ),
        SampleVariance => (view, ("f32(width)", "f32(width - 1u)")),
        SquaresInHalves => (
            view,
            (
                "value * value",
                "quantizeToF16(min(value * value, 65504.0))",
            ),
        ),
        DroppedTerm => (view, DROPPED_TERM),
        DroppedTermOfMany => (RmsNorm::plain([300_001, 1, 1, 1]), DROPPED_TERM),
        HalfTheLanes => (view, HALF_THE_LANES),
        DenseInput => (view, DENSE_INPUT),
        WritesInGap => (
            RmsNorm {
                inplace: true,
                ..view
            },
            ("column < width", "column < width + u32(index == 0u)"),
        ),
        OneAxis => (RmsNorm::plain([2, PAST_THE_LIMIT, 1, 1]), ONE_AXIS),
    };
    catches(gpu, &case.wgsl(), edit, |gpu, wgsl| case.check(gpu, wgsl));
}

#[derive(Clone, Copy, PartialEq, Param, EnumIter)]
enum SoftMaxFault {
    NoPeak,
    NoScale,
    ScaledMask,
    MaskRepeatsEachHead,
    MaskOfFirstBatch,
    NoSlope,
    SlopesOfOneSequence,
    SlopeOfMaskHead,
    NoSink,
    ScaledSink,
    SinkOfFirstHead,
    DroppedTerm,
    DroppedTermOfMany,
    HalfTheLanes,
}

#[gputest(
    name("PLANTED_SOFT_MAX"),
    fault = SoftMaxFault::iter(),
    category("smoke", if matches!(fault, SoftMaxFault::NoPeak | SoftMaxFault::DroppedTerm)),
)]
fn soft_max(gpu: &Gpu, fault: SoftMaxFault) {
    use SoftMaxFault::*;
    let plain = SoftMax::plain([33, 5, 3, 2]);
    let full = SoftMax {
        mask: true,
        sinks: true,
        nr23: [2, 2],
        scale: 0.5,
        max_bias: 8.0,
        ..plain
    };
    let (case, edit) = match fault {
        NoPeak => (plain, ("reduce(MAX, lane, peak)", "0.0")),
        NoScale => (full, (" * args.scale", "")),
        ScaledMask => (full, ("+= slope *", "+= args.scale * slope *")),
        MaskRepeatsEachHead => (
            full,
            (
                "at % args.mask_shape",
                "at / (view.shape / args.mask_shape)",
            ),
        ),
        MaskOfFirstBatch => (
            full,
            ("at % args.mask_shape", "vec4(at.xyz, 0u) % args.mask_shape"),
        ),
        NoSlope => (full, ("slope_of(at.z)", "1.0")),
        SlopesOfOneSequence => (full, ("head < whole", "true")),
        SlopeOfMaskHead => (
            full,
            ("slope_of(at.z)", "slope_of(at.z % args.mask_shape.z)"),
        ),
        NoSink => (full, ("sum += exp(sinks[at.z] - peak);", "")),
        ScaledSink => (full, ("sinks[at.z]", "sinks[at.z] * args.scale")),
        SinkOfFirstHead => (full, ("sinks[at.z]", "sinks[0]")),
        DroppedTerm => (full, DROPPED_TERM),
        DroppedTermOfMany => (SoftMax::plain([643_251, 1, 1, 1]), DROPPED_TERM),
        HalfTheLanes => (full, HALF_THE_LANES),
    };
    let check = SoftMaxCheck::new(case);
    catches(gpu, &check.wgsl(), edit, |gpu, wgsl| check.check(gpu, wgsl));
}

#[gputest(
    name("PLANTED_ROPE"),
    T = [f32, f16],
    fault = RopeFault::iter(),
    requires(T::FEATURES),
    category("smoke", if size_of::<T>() == 4),
)]
fn rope<T: Number>(gpu: &Gpu, fault: RopeFault) {
    let (case, edit) = fault.plant(type_of::<T>());
    let check = RopeCheck::new(case);
    catches(gpu, &check.wgsl(), edit, |gpu, wgsl| check.check(gpu, wgsl));
}

#[derive(Clone, Copy, PartialEq, Param, EnumIter)]
enum ModelOp {
    Add,
    Mul,
    RmsNorm,
    Rope,
    Silu,
    SoftMax,
}

#[derive(Clone, Copy, PartialEq, Param, EnumIter)]
enum Bf16Fault {
    Truncated,
    HalvesSwapped,
    NeighbourCleared,
    OldBitsKept,
}

#[gputest(
    name("PLANTED_BF16"),
    op = ModelOp::iter(),
    fault = Bf16Fault::iter(),
    category("smoke", if fault == Bf16Fault::Truncated),
)]
fn in_bf16(gpu: &Gpu, op: ModelOp, fault: Bf16Fault) {
    let edit = match fault {
        // The result is still within 1 ULP.
        Bf16Fault::Truncated => ("bits + 0x7fffu + ((bits >> 16u) & 1u)", "bits"),
        Bf16Fault::HalvesSwapped => (">> (index % 2u * 16u)", ">> (16u - index % 2u * 16u)"),
        Bf16Fault::NeighbourCleared => ("atomicOr(", "atomicStore("),
        Bf16Fault::OldBitsKept => ("~(0xffffu << shift)", "~0u"),
    };
    let r#type = FloatType::Bf16;
    match op {
        ModelOp::Add | ModelOp::Mul => {
            let operator = if op == ModelOp::Add {
                Operator::Add
            } else {
                Operator::Mul
            };
            let case = Binary {
                r#type,
                ..Binary::plain([7, 5, 3, 3], [1, 1, 1, 3])
            };
            let check = BinaryCheck::new(case, operator);
            catches(gpu, &check.wgsl(), edit, |gpu, wgsl| check.check(gpu, wgsl));
        }
        ModelOp::RmsNorm => {
            let case = RmsNorm {
                r#type,
                v: true,
                inplace: true,
                ..RmsNorm::plain([67, 7, 4, 2])
            };
            catches(gpu, &case.wgsl(), edit, |gpu, wgsl| case.check(gpu, wgsl));
        }
        ModelOp::Rope => {
            let case = Rope {
                r#type,
                mode: Mode::Neox,
                ..Rope::plain([80, 3, 5, 2], 18)
            };
            let check = RopeCheck::new(case);
            catches(gpu, &check.wgsl(), edit, |gpu, wgsl| check.check(gpu, wgsl));
        }
        ModelOp::Silu => {
            let case = Silu {
                r#type,
                v: true,
                ..Silu::plain([71, 5, 3, 2])
            };
            catches(gpu, &case.wgsl(), edit, |gpu, wgsl| case.check(gpu, wgsl));
        }
        ModelOp::SoftMax => {
            let plain = SoftMax::plain([33, 5, 3, 2]);
            let case = SoftMax {
                r#type,
                mask: true,
                m_prec: r#type,
                ..plain
            };
            let check = SoftMaxCheck::new(case);
            catches(gpu, &check.wgsl(), edit, |gpu, wgsl| check.check(gpu, wgsl));
        }
    }
}
