use gputest_kernels::__private::{
    Binary, ElementType, Mode, Operator, RmsNorm, Rope, SecondType, Silu, SoftMax,
};
use gputest_runtime::prelude::*;

use crate::listed::listed;
use crate::plant::{Edit, catches};

/// More workgroups than one axis of a dispatch holds.
const PAST_THE_LIMIT: usize = 65_537;

const ONE_AXIS: Edit = ("workgroup_index(group, groups)", "group.x");
const DENSE_INPUT: Edit = ("dot(at.yzw, view.strides.yzw)", "index - at.x");
const LOST_WORKGROUP: Edit = ("if at.w >=", "if group.x == groups.x - 1u || at.w >=");
const DROPPED_TERM: Edit = ("term < width", "term + 1u < width");
const HALF_THE_LANES: Edit = ("LANES / 2u", "LANES / 4u");

fn type_of<T: Number>() -> ElementType {
    ElementType::parse_value(T::TYPE_NAME).expect("T is one of the tensor types")
}

listed! {
    #[derive(Clone, Copy, PartialEq, Param)]
    enum BinaryFault {
        OtherOperator, ClampedBroadcast, DroppedOperand, RepeatedOperand, LostTail, ThreeUlpsOff,
        ChainInHalves, NotPermuted, NoOffset, DenseFirstOperand, OneAxis, SecondOperandNarrowed,
        SecondOperandAsF16,
    }
}

#[gputest(
    name("PLANTED_ADD"),
    fault = BinaryFault::ALL,
    category("smoke", if fault != BinaryFault::OneAxis),
)]
fn add(gpu: &Gpu, fault: BinaryFault) {
    binary(gpu, Operator::Add, fault);
}

// The kernel is ADD's, so the one slow fault is not planted twice.
#[gputest(
    name("PLANTED_MUL"),
    fault = BinaryFault::ALL.into_iter().filter(|&fault| fault != BinaryFault::OneAxis),
    category("smoke"),
)]
fn mul(gpu: &Gpu, fault: BinaryFault) {
    binary(gpu, Operator::Mul, fault);
}

fn binary(gpu: &Gpu, operator: Operator, fault: BinaryFault) {
    use BinaryFault::*;
    let one = Binary::plain([7, 5, 3, 3], [2, 1, 1, 2]);
    let (chain, overlap) = (
        Binary { nf: 3, ..one },
        Binary {
            src_overlap: true,
            ..one
        },
    );
    let (case, edit) = match fault {
        OtherOperator => (one, ("args.multiply == 1u", "args.multiply == 0u")),
        ClampedBroadcast => (one, ("at % args.b_shape", "min(at, args.b_shape - 1u)")),
        DroppedOperand => (chain, ("operand < args", "operand + 1u < args")),
        RepeatedOperand => (chain, ("operand * args.b_step + ", "")),
        LostTail => (one, LOST_WORKGROUP),
        ThreeUlpsOff => (
            one,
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
            Binary { perm1: true, ..one },
            ("args.b_strides)", "vec4(1u, 7u, 35u, 105u))"),
        ),
        NoOffset => (overlap, ("args.b_offset + ", "")),
        DenseFirstOperand => (overlap, ("dot(at, args.a_strides)", "index")),
        SecondOperandNarrowed => (
            Binary {
                r#type: ElementType::Bf16,
                type_b: SecondType::F32,
                ..one
            },
            (
                "f32(b[index])",
                "bitcast<f32>(round_to_bf16(b[index]) << 16u)",
            ),
        ),
        SecondOperandAsF16 => (
            Binary {
                type_b: SecondType::Bf16,
                ..one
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
    catches(gpu, &case.wgsl(), edit, |gpu, wgsl| {
        case.check(gpu, operator, wgsl)
    });
}

listed! {
    #[derive(Clone, Copy, PartialEq, Param)]
    enum SiluFault {
        OnlySigmoid, Relu, RoughLog2E, CutTail, DenseInput, LostTail,
    }
}

#[gputest(name("PLANTED_SILU"), fault = SiluFault::ALL, category("smoke"))]
fn silu(gpu: &Gpu, fault: SiluFault) {
    use SiluFault::*;
    let edit = match fault {
        OnlySigmoid => ("value * select", "select"),
        Relu => ("exp(-abs(value))", "0.0"),
        RoughLog2E => ("exp(-abs(value))", "exp2(-abs(value) * 1.4427)"),
        // Wrong by under 1e-24, which no metric of the whole tensor can see.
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

listed! {
    #[derive(Clone, Copy, PartialEq, Param)]
    enum NormFault {
        NoEps, EpsOutsideRoot, SampleVariance, SquaresInHalves, DroppedTerm, DroppedTermOfMany,
        HalfTheLanes, DenseInput, WritesInGap, OneAxis,
    }
}

#[gputest(
    name("PLANTED_RMS_NORM"),
    fault = NormFault::ALL,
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

listed! {
    #[derive(Clone, Copy, PartialEq, Param)]
    enum SoftMaxFault {
        NoPeak, NoScale, ScaledMask, MaskRepeatsEachHead, MaskOfFirstBatch, NoSlope,
        SlopesOfOneSequence, SlopeOfMaskHead, NoSink, ScaledSink, SinkOfFirstHead, DroppedTerm,
        DroppedTermOfMany, HalfTheLanes,
    }
}

#[gputest(
    name("PLANTED_SOFT_MAX"),
    fault = SoftMaxFault::ALL,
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
    catches(gpu, &case.wgsl(), edit, |gpu, wgsl| case.check(gpu, wgsl));
}

listed! {
    #[derive(Clone, Copy, PartialEq, Param)]
    enum RopeFault {
        OtherPairing, Backwards, PositionOfHead, FrequencyOfWholeHead, RoughTau, NoFactors,
        NoMagnitude, DenseInput, NoViewOffset, TailNotCopied, WindowAtZero, RampReversed,
        NoTemperature, ReadAfterWrite, OnePosition, SectionEndsLate, VisionKeepsFalling,
        NoFourthPosition, UsualBase, RampFromTheFirstPair, RampTruncated, RampNotTruncated,
    }
}

#[gputest(
    name("PLANTED_ROPE"),
    T = [f32, f16],
    fault = RopeFault::ALL,
    requires(T::FEATURES),
    category("smoke", if size_of::<T>() == 4),
)]
fn rope<T: Number>(gpu: &Gpu, fault: RopeFault) {
    use RopeFault::*;
    let plain = Rope {
        r#type: type_of::<T>(),
        ..Rope::plain([80, 3, 5, 2], 64)
    };
    let neox = Rope {
        mode: Mode::Neox,
        af: 1.25,
        ff: true,
        v: 2,
        n_offs: 6,
        ..plain
    };
    let yarn = Rope {
        fs: 0.25,
        ef: 1.0,
        n_ctx_orig: 4096,
        beta: [32, 1],
        ..plain
    };
    // Its ramp runs from pair 6.98 to pair 15.01, and so from 6 to 16 once it is truncated.
    let stretched = Rope {
        freq_base: 1e6,
        beta: [1, 1],
        beta_fast: 32.0,
        ..yarn
    };
    let ramp = "(f32(pair) - args.ramp_start) / args.ramp_length";
    let in_sections = |mode| Rope {
        mode,
        n_dims: 80,
        sections: [9, 4, 5, 6],
        ..plain
    };
    let (case, edit) = match fault {
        OtherPairing => (neox, ("args.mode == NORMAL", "args.mode != NORMAL")),
        Backwards => (plain, ("sin(angle)", "sin(-angle)")),
        PositionOfHead => (plain, ("+ at.z]", "+ at.y]")),
        FrequencyOfWholeHead => (
            plain,
            ("* args.log2_ratio", "* args.log2_ratio * 64.0 / 80.0"),
        ),
        RoughTau => (plain, ("6.283185307179586", "6.28")),
        NoFactors => (neox, (" / factors[pair]", "")),
        NoMagnitude => (neox, ("= args.magnitude", "= 1.0")),
        DenseInput => (Rope { v: 1, ..plain }, DENSE_INPUT),
        NoViewOffset => (neox, ("view.offset + ", "")),
        TailNotCopied => (
            plain,
            ("store(head, at.x + 1u, load(head, at.x + 1u));", ""),
        ),
        WindowAtZero => (neox, ("args.start", "0u")),
        RampReversed => (yarn, ("1.0 - saturate", "saturate")),
        NoTemperature => (yarn, ("1.0 - 0.1 * log(args.freq_scale)", "1.0")),
        ReadAfterWrite => (
            Rope {
                inplace: true,
                ..neox
            },
            ("x0 * s", "load(head, first) * s"),
        ),
        OnePosition => (
            in_sections(Mode::Sections),
            ("turning.axis * view.shape.z + ", ""),
        ),
        SectionEndsLate => (in_sections(Mode::Sections), (">= ends", "> ends")),
        VisionKeepsFalling => (in_sections(Mode::Vision), ("args.mode == VISION", "false")),
        NoFourthPosition => (
            in_sections(Mode::Interleaved),
            ("select(3u, axis,", "select(axis, axis,"),
        ),
        UsualBase => (stretched, ("* args.log2_ratio", "* -log2(10000.0) / 32.0")),
        RampFromTheFirstPair => (stretched, (ramp, "f32(pair) / 16.0")),
        RampTruncated => (
            Rope {
                truncate: false,
                ..stretched
            },
            (ramp, "(f32(pair) - 6.0) / 10.0"),
        ),
        RampNotTruncated => (stretched, (ramp, "(f32(pair) - 6.98) / 8.03")),
    };
    catches(gpu, &case.wgsl(), edit, |gpu, wgsl| case.check(gpu, wgsl));
}

listed! {
    #[derive(Clone, Copy, PartialEq, Param)]
    enum Op {
        Add, Mul, RmsNorm, Rope, Silu, SoftMax,
    }
}

listed! {
    #[derive(Clone, Copy, PartialEq, Param)]
    enum Bf16Fault {
        Truncated, HalvesSwapped, NeighbourCleared, OldBitsKept,
    }
}

#[gputest(
    name("PLANTED_BF16"),
    op = Op::ALL,
    fault = Bf16Fault::ALL,
    category("smoke", if fault == Bf16Fault::Truncated),
)]
fn in_bf16(gpu: &Gpu, op: Op, fault: Bf16Fault) {
    let edit = match fault {
        // Still within 1 ULP.
        Bf16Fault::Truncated => ("bits + 0x7fffu + ((bits >> 16u) & 1u)", "bits"),
        Bf16Fault::HalvesSwapped => (">> (index % 2u * 16u)", ">> (16u - index % 2u * 16u)"),
        Bf16Fault::NeighbourCleared => ("atomicOr(", "atomicStore("),
        Bf16Fault::OldBitsKept => ("~(0xffffu << shift)", "~0u"),
    };
    let r#type = ElementType::Bf16;
    match op {
        Op::Add | Op::Mul => {
            let operator = if op == Op::Add {
                Operator::Add
            } else {
                Operator::Mul
            };
            let case = Binary {
                r#type,
                ..Binary::plain([7, 5, 3, 3], [1, 1, 1, 3])
            };
            catches(gpu, &case.wgsl(), edit, |gpu, wgsl| {
                case.check(gpu, operator, wgsl)
            });
        }
        Op::RmsNorm => {
            let case = RmsNorm {
                r#type,
                v: true,
                inplace: true,
                ..RmsNorm::plain([67, 7, 4, 2])
            };
            catches(gpu, &case.wgsl(), edit, |gpu, wgsl| case.check(gpu, wgsl));
        }
        Op::Rope => {
            let case = Rope {
                r#type,
                mode: Mode::Neox,
                ..Rope::plain([80, 3, 5, 2], 18)
            };
            catches(gpu, &case.wgsl(), edit, |gpu, wgsl| case.check(gpu, wgsl));
        }
        Op::Silu => {
            let case = Silu {
                r#type,
                v: true,
                ..Silu::plain([71, 5, 3, 2])
            };
            catches(gpu, &case.wgsl(), edit, |gpu, wgsl| case.check(gpu, wgsl));
        }
        Op::SoftMax => {
            let plain = SoftMax::plain([33, 5, 3, 2]);
            let case = SoftMax {
                r#type,
                mask: true,
                m_prec: r#type,
                ..plain
            };
            catches(gpu, &case.wgsl(), edit, |gpu, wgsl| case.check(gpu, wgsl));
        }
    }
}
