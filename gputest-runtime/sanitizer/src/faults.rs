//! The faults that a run of [`Pass::Explain`](crate::Pass::Explain) finds, as data.
//!
//! Sites and variables are positions in the lists of the shader's description, and invocations and
//! workgroups are numbered through the whole dispatch.

use std::ops::RangeInclusive;

/// All the faults of one dispatch.
#[derive(Clone, Debug)]
pub(crate) struct Faults {
    /// There is at most one for each variable.
    pub races: Vec<Race>,
    pub early_return: Option<EarlyReturn>,
    pub divergence: Option<Divergence>,
    /// They are in the order of the source.
    pub bad_accesses: Vec<BadAccess>,
}

/// The races on one variable.
#[derive(Clone, Debug)]
pub(crate) struct Race {
    pub variable: usize,
    /// The number of cells that raced, in each period anew.
    pub count: u32,
    /// The one race that the report shows.
    pub example: RacePoint,
    /// A write and another access of that race, once a watch has found them.
    pub both_accesses: Option<[RacingAccess; 2]>,
}

/// Where and when one access ran into a race.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RacePoint {
    pub cell: u32,
    pub group: u32,
    /// How many barriers the invocation had passed.
    pub epoch: u32,
    /// How many subgroup barriers it had passed since the last of those.
    pub steps: u32,
    /// The first invocation of its subgroup, as `Identity::leader` in the library gives it.
    pub leader: u32,
    pub access: RacingAccess,
}

/// One access of a race.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RacingAccess {
    pub site: usize,
    pub invocation: u32,
}

/// Invocations touched shared memory, and returned before a barrier that their workgroup passed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EarlyReturn {
    pub group: u32,
    /// When they returned, as `exit_time` in `library/explain.wgsl` gives it.
    pub exit_time: u32,
    /// The last access of one of them.
    pub site: usize,
    /// Who they were, once a watch has found that.
    pub invocations: Option<Invocations>,
}

/// Some invocations of one workgroup that did the same at one time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Invocations {
    pub first: u32,
    pub count: u32,
}

impl EarlyReturn {
    /// The lowest bits of `exit_time` say which clock it is of.
    const CLOCK_BITS: u32 = 2;

    pub fn barriers_passed(self) -> u32 {
        self.exit_time >> Self::CLOCK_BITS
    }
}

/// The invocations of a workgroup did not all come to the same barrier.
#[derive(Clone, Debug)]
pub(crate) struct Divergence {
    pub group: u32,
    /// Which of their arrivals it was, counting from 1.
    pub arrival: u32,
    /// Where one of them came.
    pub site: usize,
    /// Who came to each site, once a watch has found that.
    pub arrivals: Vec<(usize, Invocations)>,
}

/// The accesses of one site that were out of bounds, or read what was not written.
#[derive(Clone, Debug)]
pub(crate) struct BadAccess {
    pub site: usize,
    pub count: u32,
    /// The length of what was indexed.
    pub length: u32,
    pub indexes: RangeInclusive<i32>,
    pub invocations: RangeInclusive<u32>,
}
