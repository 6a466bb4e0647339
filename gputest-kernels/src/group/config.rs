//! SYCL's 14 configurations, and who belongs to a group in each.

use gputest_runtime::prelude::*;

use crate::param::listed;
use crate::rig::{self, Lane, Lanes, Plan, Trial};

listed! {
    /// How a subgroup is divided.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
    pub enum Kind {
        /// In two, by a predicate.
        Ballot,
        /// Into blocks.
        FixedSize,
        /// The lanes that took a branch.
        Tangle,
        /// The lanes that happen to be together.
        Opportunistic,
    }
}

/// `args.x` for the kinds but the fixed-size one, as in `config.wgsl`.
const BALLOT: usize = 0x100;
const TANGLE: usize = 0x101;
const OPPORTUNISTIC: usize = 0x102;

/// One way to make groups.
#[derive(Clone, Copy)]
pub struct Config {
    pub kind: Kind,
    /// A ballot's predicate, or the lanes that take the branch.
    pub lanes: Lanes,
    /// Of a fixed-size group.
    pub size: usize,
}

impl Config {
    /// The 14, for subgroups of up to `lanes`.
    pub fn all(lanes: usize) -> Vec<Self> {
        // A third of fewer than three lanes would be none, and so would their odd ones.
        let third = Lanes::below((lanes / 3).max(1));
        let splits = [
            third,
            if lanes > 1 { Lanes::ODD } else { Lanes::EVEN },
            Lanes::ALL,
        ]
        .map(|split| split & Lanes::below(lanes));
        let split = |kind| {
            splits.map(|lanes| Self {
                kind,
                lanes,
                size: 0,
            })
        };
        let mut all = Vec::from(split(Kind::Ballot));
        all.push(Self {
            kind: Kind::Ballot,
            lanes: Lanes::NONE,
            size: 0,
        });
        all.extend([1, 2, 4, 8].map(Self::fixed_size));
        all.extend([Kind::Tangle, Kind::Opportunistic].map(split).concat());
        all
    }

    pub fn fixed_size(size: usize) -> Self {
        Self {
            kind: Kind::FixedSize,
            lanes: Lanes::ALL,
            size,
        }
    }

    /// A trial that has only its values and its last two arguments still to be set.
    pub fn trial(self, detail: &str) -> Trial {
        let Self { kind, lanes, size } = self;
        let (code, enter, name) = match kind {
            Kind::Ballot => (BALLOT, Lanes::ALL, format!("ballot groups on {lanes}")),
            Kind::FixedSize => (size, Lanes::ALL, format!("groups of {size}")),
            Kind::Tangle => (TANGLE, lanes, "tangle group".into()),
            Kind::Opportunistic => (OPPORTUNISTIC, lanes, "opportunistic group".into()),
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

/// Adds a trial for each configuration and each of `items`.
pub fn sweep<X: Copy>(
    plan: &mut Plan,
    items: &[X],
    mut make: impl FnMut(&mut Plan, Config, X) -> Trial,
) {
    for config in Config::all(plan.lanes()) {
        for &item in items {
            let trial = make(plan, config, item);
            plan.trials.push(trial);
        }
    }
}

/// Of the arrays that joint votes and reductions work on: empty, shorter than most groups, and up
/// to three times the largest.
pub fn joint_lengths(plan: &Plan) -> [usize; 6] {
    let lanes = plan.lanes();
    [0, 4, 5, lanes / 2, 2 * lanes, 3 * lanes + 1]
}

/// A `run` in which every lane that has a group calls `function` of `kernels`.
pub fn in_group(kernels: &str, function: &str) -> String {
    [
        &rig::choose(kernels, function),
        WGSL,
        include_str!("branch.wgsl"),
    ]
    .concat()
}

/// Makes the group, for a kernel that has a `run` of its own.
pub const WGSL: &str = include_str!("config.wgsl");

/// A lane's group, from the definition of its kind and the device's reports.
pub struct Group {
    pub members: Lanes,
    pub rank: usize,
    pub id: usize,
    pub count: usize,
    /// Whether all members reached the operation together. If a device splits a tangle, which WGSL
    /// allows, the results of its algorithms are open.
    pub whole: bool,
}

impl Group {
    pub fn of(lane: &Lane<'_>) -> Self {
        let (trial, present) = (lane.trial(), lane.present());
        let (members, id, count) = match trial.args[0] {
            BALLOT => {
                let side = trial.operand.has(lane.id);
                (
                    present.filter(|other| trial.operand.has(other) == side),
                    side.into(),
                    2,
                )
            }
            TANGLE => (present & trial.enter, 0, 1),
            OPPORTUNISTIC => (lane.active(), 0, 1),
            size => (
                present & Lanes::block(lane.id, size),
                lane.id / size,
                present.count().div_ceil(size),
            ),
        };
        let rank = members.iter().take_while(|&other| other < lane.id).count();
        Self {
            members,
            rank,
            id,
            count,
            whole: lane.active().has_all(members),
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
        for lanes in 1..=rig::MAX_WIDTH {
            let all = Config::all(lanes);
            assert_eq!(all.len(), 14);
            assert!(
                all.iter()
                    .all(|config| config.trial("").enter & Lanes::below(lanes) != Lanes::NONE)
            );
        }
    }
}
