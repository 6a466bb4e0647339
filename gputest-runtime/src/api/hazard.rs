//! The kinds of fault that a test can allow.

/// A kind of fault that `--sanitize` finds.
// Apart from the instrumenter's own, since that crate may change in any release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Hazard {
    /// A load through an index that its array, vector or matrix does not have.
    OutOfBoundsLoad,
    /// A store or an atomic update through such an index.
    OutOfBoundsStore,
    /// Two invocations touch one location in workgroup memory, at least one writes, and no barrier
    /// lies between. Or one touches it and returns before a barrier that others pass.
    WorkgroupRace,
    /// Two invocations of one dispatch race in that way for a location in a storage buffer.
    StorageRace,
    /// A read of part of an output or scratch buffer that nothing has written.
    UnwrittenRead,
}

impl Hazard {
    pub(super) fn for_sanitizer(self) -> gputest_sanitizer::Hazard {
        match self {
            Self::OutOfBoundsLoad => gputest_sanitizer::Hazard::OutOfBoundsLoad,
            Self::OutOfBoundsStore => gputest_sanitizer::Hazard::OutOfBoundsStore,
            Self::WorkgroupRace => gputest_sanitizer::Hazard::WorkgroupRace,
            Self::StorageRace => gputest_sanitizer::Hazard::StorageRace,
            Self::UnwrittenRead => gputest_sanitizer::Hazard::UnwrittenRead,
        }
    }
}
