//! Instruments a compute shader so that it records out-of-bounds accesses, races and reads of
//! memory that nothing has written. Internal to `cargo gputest`: it can change in any release.
//!
//! [`instrument`] rewrites a naga module and describes it in a [`Program`]. For each dispatch,
//! [`Program::plan`] lays out the shadow memory. Nothing here touches a device.
//!
//! A shader is instrumented in two ways. [`Pass::Detect`] only learns that something is wrong, and is
//! kept small, since every passing case pays for compiling it. [`Pass::Explain`] runs once that has
//! happened, and records the details. `library/common.wgsl` describes the shadow state.

mod access;
mod builder;
mod cells;
mod entry;
mod findings;
mod launch;
mod library;
pub mod loops;
mod plan;
mod probe;
mod program;
mod report;
mod rewrite;
mod survey;
#[cfg(test)]
mod tests;
mod written;

use std::collections::BTreeSet;

pub use findings::{Alarm, Findings, Watch};
pub use plan::{Bound, Oversized, Plan, SHADOW_LIMIT};
pub use program::{Bindings, Program};
pub use rewrite::instrument;

/// A kind of fault that `--sanitize` finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Hazard {
    /// A load through an index that its array, vector or matrix does not have.
    OutOfBoundsLoad,
    /// A store or an atomic update through such an index.
    OutOfBoundsStore,
    /// Two invocations touch one location in workgroup memory, at least one writes, and no barrier
    /// lies between. Or one touches it and returns before a barrier that others pass.
    WorkgroupRace,
    /// The same in a storage buffer, within one dispatch.
    StorageRace,
    /// A read of part of an output or scratch buffer that nothing has written.
    UnwrittenRead,
}

const HAZARDS: [Hazard; 5] = [
    Hazard::OutOfBoundsLoad,
    Hazard::OutOfBoundsStore,
    Hazard::WorkgroupRace,
    Hazard::StorageRace,
    Hazard::UnwrittenRead,
];

/// The length of `Params::variables` in `library/common.wgsl`.
const MOST_VARIABLES: usize = 64;

/// How much an instrumented shader records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pass {
    /// The first dispatch that had a fault, and one place in its shader: an [`Alarm`].
    #[default]
    Detect,
    /// Counts, indexes and invocations for every place: [`Findings`].
    Explain,
}

/// What to instrument for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// How much to record.
    pub pass: Pass,
    /// The kinds that are not looked for.
    pub allowed: BTreeSet<Hazard>,
    /// The bindings whose buffers started with nothing written.
    pub outputs: Vec<naga::ResourceBinding>,
    /// Whether the device has subgroup operations.
    pub subgroups: bool,
}

impl Options {
    /// Whether nothing is left to look for.
    pub fn allows_everything(&self) -> bool {
        HAZARDS.iter().all(|hazard| self.allowed.contains(hazard))
    }
}

/// A shader and how it is to be run.
#[derive(Clone, Copy, Debug)]
pub struct Subject<'a> {
    /// The text that `module` was parsed from, which reports quote.
    pub source: &'a str,
    /// The shader.
    pub module: &'a naga::Module,
    /// What validating it gave.
    pub info: &'a naga::valid::ModuleInfo,
    /// The name of a compute entry point.
    pub entry_point: &'a str,
    /// The values of `override` constants, by `@id` where they have one.
    pub constants: &'a [(String, f64)],
}

/// Why a shader cannot be instrumented.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unsupported {
    /// It uses something that has no instrumentation.
    #[error("its shader uses {0}")]
    Construct(&'static str),
    /// It has more of something than the shadow state can number.
    #[error("its shader has more than {0} {1}")]
    TooMany(usize, &'static str),
    /// naga refuses it, before or after the rewriting.
    #[error("its shader cannot be instrumented: {0}")]
    Refused(String),
}
