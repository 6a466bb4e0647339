//! The kinds of fault that a test can allow.

use gputest_metadata::config::{Allowance, Scope};
use gputest_metadata::outcome::{Failure, FailureKind};

/// A kind of fault that `--sanitize` finds.
// Apart from the instrumenter's own, since that crate may change in any release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Hazard {
    /// A load through an index that its array, vector, matrix or texture does not have.
    OutOfBoundsLoad,
    /// A store or an atomic update through such an index.
    OutOfBoundsStore,
    /// Two invocations touch one location in workgroup memory, at least one writes, and no barrier
    /// lies between. Or one touches it and returns before a barrier that others pass. Atomics race only
    /// if one resets or reads a value that others update.
    WorkgroupRace,
    /// Two invocations of one dispatch race in that way for a location in a storage buffer or
    /// texture.
    StorageRace,
    /// A read of part of an output or scratch buffer that nothing has written, or of such workgroup
    /// memory where that is not zeroed.
    UnwrittenRead,
    /// A barrier that only part of a workgroup reaches. To allow races in a kind of memory allows this
    /// at that memory's barriers.
    DivergentBarrier,
    /// One range of a buffer or texture is bound to two variables, of which one is writable. To allow
    /// [`StorageRace`](Self::StorageRace) allows this too.
    AliasedBindings,
    /// An indirect dispatch of a library has more workgroups than the device allows, so wgpu skips it.
    IndirectOverLimit,
}

impl Hazard {
    pub(super) fn for_sanitizer(self) -> gputest_sanitizer::Hazard {
        match self {
            Self::OutOfBoundsLoad => gputest_sanitizer::Hazard::OutOfBoundsLoad,
            Self::OutOfBoundsStore => gputest_sanitizer::Hazard::OutOfBoundsStore,
            Self::WorkgroupRace => gputest_sanitizer::Hazard::WorkgroupRace,
            Self::StorageRace => gputest_sanitizer::Hazard::StorageRace,
            Self::UnwrittenRead => gputest_sanitizer::Hazard::UnwrittenRead,
            Self::DivergentBarrier => gputest_sanitizer::Hazard::DivergentBarrier,
            Self::AliasedBindings => gputest_sanitizer::Hazard::AliasedBindings,
            Self::IndirectOverLimit => gputest_sanitizer::Hazard::IndirectOverLimit,
        }
    }
}

pub(super) fn for_variable(hazard: Hazard, name: &str, reason: &str) -> Result<Allowance, Failure> {
    allowance(
        hazard,
        None,
        Scope::Variable(name.trim().to_owned()),
        reason,
    )
}

pub(super) fn for_line(hazard: Hazard, place: &str, reason: &str) -> Result<Allowance, Failure> {
    if let Some((shader, line)) = place.rsplit_once(':')
        && let Ok(line) = line.trim().parse()
    {
        return allowance(
            hazard,
            Some(shader.trim().to_owned()),
            Scope::Line(line),
            reason,
        );
    }
    Err(Failure::new(
        FailureKind::Test,
        format!("`{place}` is not a place in a shader"),
    )
    .help("write it as a report does, such as `scan.wgsl:41`"))
}

fn allowance(
    hazard: Hazard,
    shader: Option<String>,
    scope: Scope,
    reason: &str,
) -> Result<Allowance, Failure> {
    let allowance = Allowance {
        hazard: hazard.for_sanitizer(),
        shader,
        scope,
        reason: reason.to_owned(),
    };
    allowance
        .checked()
        .map_err(|flaw| Failure::new(FailureKind::Test, flaw.to_string()))
}
