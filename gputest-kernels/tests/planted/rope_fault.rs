//! The faults that `PLANTED_ROPE` plants.

use gputest_kernels::__private::{FloatType, Mode, Rope};
use gputest_runtime::prelude::*;
use strum::EnumIter;

use crate::plant::{DENSE_INPUT, Edit};

#[derive(Clone, Copy, PartialEq, Param, EnumIter)]
pub enum RopeFault {
    OtherPairing,
    Backwards,
    PositionOfHead,
    FrequencyOfWholeHead,
    RoughTau,
    NoFactors,
    NoMagnitude,
    DenseInput,
    NoViewOffset,
    TailNotCopied,
    WindowAtZero,
    RampReversed,
    NoTemperature,
    ReadAfterWrite,
    OnePosition,
    SectionEndsLate,
    VisionKeepsFalling,
    NoFourthPosition,
    UsualBase,
    RampFromTheFirstPair,
    RampTruncated,
    RampNotTruncated,
}

impl RopeFault {
    /// The case that must catch the fault, and the edit that plants it.
    pub fn plant(self, r#type: FloatType) -> (Rope, Edit<'static>) {
        use RopeFault::*;
        let plain = Rope {
            r#type,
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
        match self {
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
        }
    }
}
