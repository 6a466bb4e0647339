//! SYCL's 14 configurations, and who belongs to a group in each.

use gputest_runtime::prelude::*;
use strum::EnumIter;

use crate::subgroup_runner::{self, Lane, Lanes, Trial, TrialPlan};

/// How a subgroup is divided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param, EnumIter)]
pub enum GroupKind {
    /// A predicate divides it in two.
    Ballot,
    /// It is cut into blocks of one size.
    FixedSize,
    /// The group is the lanes that took a branch.
    Tangle,
    /// The group is the lanes that happen to be together.
    Opportunistic,
}

// `args.x` names the kind with these numbers, as in `config.wgsl`. Any other is the size of a
// fixed-size group, which is never this large.
const BALLOT: usize = 0x100;
const TANGLE: usize = 0x101;
const OPPORTUNISTIC: usize = 0x102;

/// One way to make groups.
#[derive(Clone, Copy)]
pub struct GroupConfig {
    pub kind: GroupKind,
    /// A ballot's predicate, or the lanes that take the branch.
    pub lanes: Lanes,
    /// The size of a fixed-size group, or 0 for the other kinds.
    pub size: usize,
}

impl GroupConfig {
    /// SYCL's 14 configurations, for subgroups of up to `lanes`.
    pub fn all(lanes: usize) -> Vec<Self> {
        // A third of fewer than three lanes would be none, and so would the odd ones of one lane.
        let third = Lanes::below((lanes / 3).max(1));
        let alternate = if lanes > 1 { Lanes::ODD } else { Lanes::EVEN };
        let present = Lanes::below(lanes);
        let splits = [third & present, alternate & present, present];

        let mut all = Vec::new();
        for split in splits {
            all.push(Self::on_lanes(GroupKind::Ballot, split));
        }
        // Only a ballot is tried with no lanes, since the other kinds would then have no group.
        all.push(Self::on_lanes(GroupKind::Ballot, Lanes::NONE));
        for size in [1, 2, 4, 8] {
            all.push(Self::fixed_size(size));
        }
        for kind in [GroupKind::Tangle, GroupKind::Opportunistic] {
            for split in splits {
                all.push(Self::on_lanes(kind, split));
            }
        }
        all
    }

    /// Groups of a kind that a set of lanes decides, which is any but the fixed-size one.
    pub fn on_lanes(kind: GroupKind, lanes: Lanes) -> Self {
        Self {
            kind,
            lanes,
            size: 0,
        }
    }

    pub fn fixed_size(size: usize) -> Self {
        Self {
            kind: GroupKind::FixedSize,
            lanes: Lanes::ALL,
            size,
        }
    }

    /// A trial that has only its values and its last two arguments still to be set.
    pub fn trial(self, detail: &str) -> Trial {
        let Self { kind, lanes, size } = self;
        let (code, enter, name) = match kind {
            GroupKind::Ballot => (BALLOT, Lanes::ALL, format!("ballot groups on {lanes}")),
            GroupKind::FixedSize => (size, Lanes::ALL, format!("groups of {size}")),
            GroupKind::Tangle => (TANGLE, lanes, "tangle group".into()),
            GroupKind::Opportunistic => (OPPORTUNISTIC, lanes, "opportunistic group".into()),
        };
        let label = if detail.is_empty() {
            name
        } else {
            format!("{name}, {detail}")
        };
        Trial {
            label,
            enter,
            operand: lanes,
            args: [code, 0, 0],
            ..Trial::default()
        }
    }
}

/// The lengths of the arrays that joint votes and reductions work on: empty, shorter than most
/// groups, and up to three times the largest.
pub fn joint_lengths(plan: &TrialPlan) -> [usize; 6] {
    let lanes = plan.lanes();
    [0, 4, 5, lanes / 2, 2 * lanes, 3 * lanes + 1]
}

/// A `run` in which every lane that has a group calls `function` of `kernels`.
pub fn in_group(kernels: &str, function: &str) -> String {
    let operation = subgroup_runner::choose(kernels, function);
    [&operation, WGSL, include_str!("branch.wgsl")].concat()
}

/// The WGSL that makes the group, for a kernel that has a `run` of its own.
pub const WGSL: &str = include_str!("config.wgsl");

/// A lane's group, from the definition of its kind and the device's reports.
pub struct Group {
    pub members: Lanes,
    /// How many members lie below this lane.
    pub rank: usize,
    /// Which of its subgroup's groups it is.
    pub id: usize,
    /// How many groups its subgroup has.
    pub count: usize,
    /// Whether all members reached the operation together. If a device splits a tangle, which WGSL
    /// allows, the results of its algorithms are open.
    pub is_whole: bool,
}

impl Group {
    pub fn of(lane: &Lane<'_>) -> Self {
        let trial = lane.trial();
        let present = lane.present();
        match trial.args[0] {
            BALLOT => {
                let side = trial.operand.has(lane.id);
                let members = present.filter(|other| trial.operand.has(other) == side);
                Self::new(lane, members, usize::from(side), 2)
            }
            TANGLE => Self::new(lane, present & trial.enter, 0, 1),
            OPPORTUNISTIC => Self::new(lane, lane.active(), 0, 1),
            size => {
                // The last block of a subgroup may be short.
                let members = present & Lanes::block(lane.id, size);
                let count = present.count().div_ceil(size);
                Self::new(lane, members, lane.id / size, count)
            }
        }
    }

    fn new(lane: &Lane<'_>, members: Lanes, id: usize, count: usize) -> Self {
        let rank = members.iter().take_while(|&other| other < lane.id).count();
        let is_whole = lane.active().has_all(members);
        Self {
            members,
            rank,
            id,
            count,
            is_whole,
        }
    }

    /// The lane of the member with this rank.
    pub fn lane(&self, rank: usize) -> Option<usize> {
        self.members.iter().nth(rank)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn there_are_14_configurations_and_a_lane_runs_each() {
        for lanes in 1..=subgroup_runner::MAX_WIDTH {
            let all = GroupConfig::all(lanes);
            assert_eq!(all.len(), 14);
            for config in all {
                let entering = config.trial("").enter & Lanes::below(lanes);
                assert_ne!(entering, Lanes::NONE);
            }
        }
    }
}
