//! The reasons why a dispatch was not checked for every kind of fault.

use std::fmt;

use gputest_sanitizer::{Alarm, Hazard, Oversized, Unsupported};

/// Something that the sanitizer could not check. Each prints as a sentence about the case.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Gap {
    /// The test has had the device, with which it can make pipelines of its own.
    OwnPipelines,
    AllowsEverything,
    TooManyDispatches,
    /// The shadow memory is sized from the workgroup counts, which only the device knows.
    IndirectDispatch,
    AliasedBuffers,
    ReadsExposedOutput,
    /// What has been written is kept for whole buffers.
    ReadsPartOfOutput,
    /// For the same reason, the writes through a range were not recorded.
    ReadsOutputWrittenInPart,
    Unsupported(Unsupported),
    /// wgpu accepts the plain shader, but not the instrumented one. This has its words.
    Refused(String),
    /// The driver's compiler failed, at which wgpu gives up the device.
    CompilerFailed,
    Oversized(Oversized),
    /// One kind of fault was not looked for, so that the rest would fit.
    NoRoomFor(Hazard, Oversized),
    TrustsSubgroupBarrier,
    AbandonedInvocations,
    UncountableBarriers,
    SplitSubgroupBarrier,
    SkippedBarrier,
    AtomicInitialization,
    LoopCut,
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OwnPipelines => write!(
                f,
                "it used `gpu.device()`, whose pipelines cannot be instrumented"
            ),
            Self::AllowsEverything => write!(f, "it allows every kind of fault"),
            Self::TooManyDispatches => {
                write!(f, "it has more than {} dispatches", Alarm::MOST_DISPATCHES)
            }
            Self::IndirectDispatch => write!(f, "a dispatch is indirect"),
            Self::AliasedBuffers => write!(
                f,
                "one buffer is bound to two variables, and races between them are not seen"
            ),
            Self::ReadsExposedOutput => write!(
                f,
                "a kernel reads an output after `buffer()`, so unwritten reads are not seen"
            ),
            Self::ReadsPartOfOutput => write!(
                f,
                "a kernel reads a range of an output, so unwritten reads are not seen"
            ),
            Self::ReadsOutputWrittenInPart => write!(
                f,
                "a kernel reads an output that was written through a range, so unwritten reads \
                 are not seen"
            ),
            Self::Unsupported(cause) => write!(f, "{cause}"),
            Self::Refused(cause) => {
                write!(f, "the device refuses its instrumented shader: {cause}")
            }
            Self::CompilerFailed => {
                write!(f, "the driver failed to compile its instrumented shader")
            }
            Self::Oversized(cause) => write!(f, "{cause}"),
            Self::NoRoomFor(hazard, cause) => {
                write!(f, "{cause}, so {hazard:?} was not looked for")
            }
            Self::TrustsSubgroupBarrier => write!(
                f,
                "its shader has `subgroupBarrier`, which orders workgroup memory only on some backends"
            ),
            Self::AbandonedInvocations => write!(
                f,
                "the device abandoned invocations at a barrier or in a loop"
            ),
            Self::UncountableBarriers => {
                write!(f, "an invocation passed more barriers than can be counted")
            }
            Self::SplitSubgroupBarrier => {
                write!(f, "only some lanes of a subgroup passed a subgroup barrier")
            }
            Self::SkippedBarrier => write!(
                f,
                "a workgroup's invocations passed different numbers of barriers"
            ),
            Self::AtomicInitialization => write!(
                f,
                "one dispatch initializes and reads an output with atomics"
            ),
            Self::LoopCut => write!(f, "the device cut a loop of its instrumented shader short"),
        }
    }
}
