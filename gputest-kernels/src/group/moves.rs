//! `GROUP_SHUFFLE`: broadcast, select, the shifts and permute, which count members and not lanes.

use gputest_runtime::prelude::*;

use super::config::{Group, in_group, sweep};
use crate::param::{listed, word};
use crate::rig::{Claim, Family, Lane, MAX_WIDTH, Plan, Trial, Type, Variant, variants};

listed! {
    /// Which member a member reads.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
    pub enum Move {
        /// The same for all.
        Broadcast,
        /// One of its own choice.
        Select,
        /// A later one.
        ShiftLeft,
        /// An earlier one.
        ShiftRight,
        /// Its rank xor a mask.
        Permute,
    }
}

use Move::*;

#[gputest(
    name("GROUP_SHUFFLE"),
    op = Move::ALL,
    cases(variants(&op, Type::for_emulations(), matches!(op, Broadcast | ShiftLeft))),
    requires_with(|op, variant| variant.requirements(&op)),
)]
fn shuffle(gpu: &Gpu, op: Move, variant: Variant) {
    variant.run(gpu, &op);
}

impl Family for Move {
    fn wgsl(&self, _: Type) -> String {
        in_group(include_str!("moves.wgsl"), &format!("move_{}", word(self)))
    }

    fn plan(&self, plan: &mut Plan) {
        let mut args = Vec::from_iter(0..plan.lanes());
        match self {
            Select => args.truncate(4),
            Permute => args.extend(
                (0..32)
                    .map(|bit| 1 << bit)
                    .filter(|&mask| mask >= plan.lanes()),
            ),
            _ => args.extend([plan.lanes(), u32::MAX as usize]),
        }
        sweep(plan, &args, |plan, config, arg| {
            let mut trial = config.trial(&if *self == Select {
                String::new()
            } else {
                format!("argument {arg}")
            });
            trial.args[1] = arg;
            Trial {
                values: plan.distinct(),
                own_args: plan.own_args(8 * MAX_WIDTH),
                ..trial
            }
        });
    }

    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim> {
        let (group, arg) = (Group::of(lane), lane.trial().args[1]);
        let rank = match self {
            Broadcast => Some(arg),
            Select => Some(lane.own_arg() % group.members.count()),
            ShiftLeft => group.rank.checked_add(arg),
            ShiftRight => group.rank.checked_sub(arg),
            Permute => Some(group.rank ^ arg),
        };
        vec![match rank.and_then(|rank| group.lane(rank)) {
            Some(source) => lane.read(Some(source)).claim(0, "from a member"),
            // SYCL leaves this open; the library does not.
            None => lane.read(Some(lane.id)).claim(0, "from outside the group"),
        }]
    }
}
