//! `GROUP_SHUFFLE`: broadcast, select, the shifts and permute, which count members and not lanes.

use gputest_runtime::prelude::*;
use strum::{EnumIter, IntoEnumIterator};

use super::config::{Group, GroupConfig, in_group};
use crate::param::word;
use crate::subgroup_runner::{
    Claim, Family, Lane, LaneType, MAX_WIDTH, TrialPlan, Variant, variants,
};

/// Which member a member reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param, EnumIter)]
pub enum Move {
    /// All read the same member.
    Broadcast,
    /// Each reads a member of its own choice.
    Select,
    /// Each reads a later member.
    ShiftLeft,
    /// Each reads an earlier member.
    ShiftRight,
    /// Each reads the member at its own rank xor a mask.
    Permute,
}

#[gputest(
    name("GROUP_SHUFFLE"),
    op = Move::iter(),
    cases(variants(&op, LaneType::for_emulations(), matches!(op, Move::Broadcast | Move::ShiftLeft))),
    requires_with(|op, variant| variant.requirements(&op)),
)]
fn shuffle(gpu: &Gpu, op: Move, variant: Variant) {
    variant.run(gpu, &op);
}

impl Move {
    /// The shared arguments to try, in subgroups of up to `lanes`. Some lead out of any group.
    fn arguments(self, lanes: usize) -> Vec<usize> {
        let mut args: Vec<usize> = (0..lanes).collect();
        match self {
            // This ignores the shared argument, so each is only another draw of the members' own.
            Self::Select => args.truncate(4),
            Self::Permute => {
                for bit in 0..32 {
                    let mask = 1 << bit;
                    if mask >= lanes {
                        args.push(mask);
                    }
                }
            }
            // The largest u32 shows a sum that wraps round into the group.
            Self::Broadcast | Self::ShiftLeft | Self::ShiftRight => {
                args.extend([lanes, u32::MAX as usize])
            }
        }
        args
    }
}

impl Family for Move {
    fn wgsl(&self, _: LaneType) -> String {
        in_group(include_str!("moves.wgsl"), &format!("move_{}", word(self)))
    }

    fn plan(&self, plan: &mut TrialPlan) {
        let args = self.arguments(plan.lanes());
        for config in GroupConfig::all(plan.lanes()) {
            for &arg in &args {
                let detail = if *self == Self::Select {
                    String::new()
                } else {
                    format!("argument {arg}")
                };
                let mut trial = config.trial(&detail);
                trial.args[1] = arg;
                trial.values = plan.distinct();
                trial.own_args = plan.own_args(8 * MAX_WIDTH);
                plan.trials.push(trial);
            }
        }
    }

    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim> {
        let group = Group::of(lane);
        let arg = lane.trial().args[1];
        let rank = match self {
            Self::Broadcast => Some(arg),
            Self::Select => Some(lane.own_arg() % group.members.count()),
            Self::ShiftLeft => group.rank.checked_add(arg),
            Self::ShiftRight => group.rank.checked_sub(arg),
            Self::Permute => Some(group.rank ^ arg),
        };
        let source = rank.and_then(|rank| group.lane(rank));
        let claim = match source {
            Some(source) => lane.read(Some(source)).claim(0, "from a member"),
            // SYCL leaves this open, but the library promises the member's own value.
            None => lane.read(Some(lane.id)).claim(0, "from outside the group"),
        };
        vec![claim]
    }
}
