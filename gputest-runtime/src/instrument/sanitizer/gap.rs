//! The reasons why a dispatch was not checked for every kind of fault.

use std::fmt;

use gputest_sanitizer::{Alarm, Hazard, Oversized, Unsupported};

/// Something that the sanitizer could not check. Each prints as a sentence about the case.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Gap {
    /// The case passes only if `gpu.device()` is wgpu's own, on which no pass sees its pipelines.
    NeedsRealDevice,
    /// A library's dispatch has something, which this names, that the passes cannot follow.
    Opaque(&'static str),
    /// wgpu refused the commands that stood for a library's own. This has its words.
    NotReplayed(String),
    AllowsEverything,
    TooManyDispatches,
    /// The shadow memory is sized from the workgroup counts, which only the device knows.
    IndirectDispatch,
    AliasedBuffers,
    /// Something that no pass saw may have written the output.
    ReadsUnfollowedOutput,
    TextureArgument,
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
            Self::NeedsRealDevice => write!(
                f,
                "it needs what only the real device has, such as `as_hal`, so its own pipelines were not seen"
            ),
            Self::Opaque(what) => write!(f, "a dispatch has {what}, which cannot be seen into"),
            Self::NotReplayed(cause) => {
                write!(f, "a submission could not be instrumented: {cause}")
            }
            Self::AllowsEverything => write!(f, "it allows every kind of fault"),
            Self::TooManyDispatches => {
                write!(f, "it has more than {} dispatches", Alarm::MOST_DISPATCHES)
            }
            Self::IndirectDispatch => write!(f, "a dispatch is indirect"),
            Self::AliasedBuffers => write!(
                f,
                "one buffer is bound to two variables, and races between them are not seen"
            ),
            Self::ReadsUnfollowedOutput => write!(
                f,
                "a kernel reads an output that may have been written unseen, so unwritten reads are not found"
            ),
            Self::TextureArgument => write!(
                f,
                "its shader hands a writable texture to a function, where races on it are not seen"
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
