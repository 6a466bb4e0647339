//! What to instrument a shader for.

use std::collections::BTreeSet;
use std::ops::Range;

use naga::Span;

use crate::{Hazard, Suspects};

/// With these allowed, a shader has nothing left to check, since they cover its barriers too.
pub(crate) const FAULTS_OF_ACCESSES: [Hazard; 5] = [
    Hazard::OutOfBoundsLoad,
    Hazard::OutOfBoundsStore,
    Hazard::WorkgroupRace,
    Hazard::StorageRace,
    Hazard::UnwrittenRead,
];

/// How much an instrumented shader records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Pass {
    /// Records an [`Alarm`](crate::Alarm): the first dispatch that had a fault, and one place in its
    /// shader.
    #[default]
    Detect,
    /// Records [`Findings`](crate::Findings): the counts, indexes and invocations of every place.
    Explain,
}

/// What becomes of a load whose value the shader does not go on to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Discards {
    /// It is no fault. The alarm tells if one was out of bounds.
    #[default]
    AreHarmless,
    /// It is a fault if it is out of bounds, since the shader runs without bounds checks.
    MustBeInBounds,
    /// It counts as any other load, even if nothing could use it.
    CountAsLoads,
}

/// What to instrument for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// How much to record.
    pub pass: Pass,
    /// If there are any, only these checks are made. The sites keep their numbers.
    pub suspects: Option<Suspects>,
    /// The kinds of fault that are not looked for.
    pub allowed: BTreeSet<Hazard>,
    /// The places at which one kind is not looked for.
    pub exemptions: Vec<(Hazard, Exempt)>,
    /// The bindings whose buffers started with nothing written.
    pub outputs: Vec<naga::ResourceBinding>,
    /// Whether workgroup memory starts with nothing written.
    pub distrusts_zeroing: bool,
    /// What becomes of a load whose value is not used.
    pub discards: Discards,
    /// Whether the device has subgroup operations.
    pub subgroups: bool,
}

/// A part of a shader.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Exempt {
    /// The accesses to the variable of this name.
    Variable(String),
    /// What starts within these bytes of the source.
    Source(Range<usize>),
}

impl Options {
    /// Whether nothing is left to look for.
    pub fn allows_everything(&self) -> bool {
        let is_allowed = |hazard| self.allowed.contains(hazard);
        FAULTS_OF_ACCESSES.iter().all(is_allowed)
    }

    /// Whether `hazard` is not looked for in `variable`, or in what stands at `span`.
    pub(crate) fn allows(&self, hazard: Hazard, variable: &str, span: Span) -> bool {
        let covers = |part: &Exempt| match part {
            Exempt::Variable(name) => name == variable,
            Exempt::Source(bytes) => span.to_range().is_some_and(|at| bytes.contains(&at.start)),
        };
        self.allowed.contains(&hazard)
            || self
                .exemptions
                .iter()
                .any(|(exempt, part)| *exempt == hazard && covers(part))
    }
}
