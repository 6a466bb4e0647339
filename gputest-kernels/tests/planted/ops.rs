use gputest_kernels::__private::{Add, Mode, Rope, Type};
use gputest_runtime::prelude::*;

use crate::catches;

#[derive(Clone, Copy, Param)]
enum AddFault {
    ClampedBroadcast,
    DroppedOperand,
    RepeatedOperand,
    LostTail,
    ThreeUlpsOff,
    OneRowOfWorkgroups,
}

#[gputest(
    name("PLANTED_ADD"),
    fault = {
        use AddFault::*;
        [ClampedBroadcast, DroppedOperand, RepeatedOperand, LostTail, ThreeUlpsOff, OneRowOfWorkgroups]
    },
    category("smoke", if !matches!(fault, AddFault::OneRowOfWorkgroups)),
)]
fn add(gpu: &Gpu, fault: AddFault) {
    let one = Add { r#type: Type::F32, ne: [7, 5, 3, 2], nr: [2, 1, 1, 2], nf: 1 };
    let chain = Add { nf: 3, ..one };
    let (add, edit) = match fault {
        AddFault::ClampedBroadcast => (one, ("at % args.b_shape", "min(at, args.b_shape - 1u)")),
        AddFault::DroppedOperand => (chain, ("operand < args", "operand + 1u < args")),
        AddFault::RepeatedOperand => (chain, ("operand * args.b_length + ", "")),
        AddFault::LostTail => (one, ("if at.w >=", "if group.x == groups.x - 1u || at.w >=")),
        AddFault::ThreeUlpsOff => (one, ("T(sum)", "bitcast<f32>(bitcast<u32>(sum) + 3u)")),
        AddFault::OneRowOfWorkgroups => (
            Add { ne: [65_535 * 64 + 1, 1, 1, 1], nr: [1; 4], ..one },
            ("workgroup_index(group, groups)", "group.x"),
        ),
    };
    catches(gpu, Add::WGSL, edit, |gpu, wgsl| add.check(gpu, wgsl));
}

#[derive(Clone, Copy, Param)]
enum RopeFault {
    OtherPairing,
    Backwards,
    PositionOfHead,
    FrequencyOfWholeHead,
    RoughTau,
    NoFactors,
    NoMagnitude,
    DenseInput,
    TailNotCopied,
}

#[gputest(
    name("PLANTED_ROPE"),
    T = [f32, f16],
    mode = [Mode::Normal, Mode::Neox],
    fault = {
        use RopeFault::*;
        [
            OtherPairing, Backwards, PositionOfHead, FrequencyOfWholeHead, RoughTau, NoFactors,
            NoMagnitude, DenseInput, TailNotCopied,
        ]
    },
    requires(T::FEATURES),
    category("smoke", if mode == Mode::Neox && size_of::<T>() == 4),
)]
fn rope<T: Number>(gpu: &Gpu, mode: Mode, fault: RopeFault) {
    let r#type = Type::parse_value(T::TYPE_NAME).expect("T is one of the tensor types");
    let rope = Rope { r#type, mode, af: 1.25, ff: true, v: 1, ..Rope::plain([80, 3, 5, 2], 64) };
    let edit = match fault {
        RopeFault::OtherPairing => ("args.neox == 1u", "args.neox == 0u"),
        RopeFault::Backwards => ("sin(angle)", "sin(-angle)"),
        RopeFault::PositionOfHead => ("positions[at.z]", "positions[at.y]"),
        RopeFault::FrequencyOfWholeHead => ("* args.log2_ratio", "* args.log2_ratio * 64.0 / 80.0"),
        RopeFault::RoughTau => ("6.283185307179586", "6.28"),
        RopeFault::NoFactors => (" / factors[pair]", ""),
        RopeFault::NoMagnitude => (" * args.magnitude", ""),
        RopeFault::DenseInput => ("dot(at.yzw, args.x_strides.yzw)", "index - at.x"),
        RopeFault::TailNotCopied => ("out[index + 1u] = x[x_head + at.x + 1u];", ""),
    };
    catches(gpu, Rope::WGSL, edit, |gpu, wgsl| rope.check(gpu, wgsl));
}
