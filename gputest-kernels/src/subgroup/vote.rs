//! `SUBGROUP_VOTE`: any, all, elect and all-equal.

use gputest_runtime::prelude::*;

use crate::param::{listed, word};
use crate::rig::{self, Claim, Family, Lane, Plan, Trial, Type, Variant, Votes, variants};

listed! {
    /// A question to the active lanes.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
    pub enum Vote {
        /// Whether any value is not 0.
        Any,
        /// Whether no value is 0.
        All,
        /// Whether this is the lowest of them.
        Elect,
        /// Whether they all hold one value.
        AllEqual,
    }
}

#[gputest(
    name("SUBGROUP_VOTE"),
    op = Vote::ALL,
    cases(variants(&op, Type::for_builtins(), true)),
    requires_with(|op, variant| variant.requirements(&op)),
)]
fn vote(gpu: &Gpu, op: Vote, variant: Variant) {
    variant.run(gpu, &op);
}

impl Family for Vote {
    fn accepts(&self, of: Type) -> bool {
        *self == Self::AllEqual || of == Type::I32
    }

    fn wgsl(&self, _: Type) -> String {
        rig::in_branch(include_str!("vote.wgsl"), &format!("vote_{}", word(self)))
    }

    fn plan(&self, plan: &mut Plan) {
        let of = plan.of;
        for (enter, pattern) in plan.masks_with(0..Votes::ALL.len()) {
            let votes = Votes::ALL[pattern];
            let values = match self {
                // Two values that differ in one component, so that each must be compared.
                Self::AllEqual => plan.by_subgroup(|count, rng| {
                    let usual = of.value(|_| of.scalar.random(rng));
                    let mut other = usual;
                    other[rng.below(of.components)] = of.scalar.random(rng);
                    let flags = votes.flags(count, rng).into_iter();
                    flags.map(|flag| if flag { other } else { usual }).collect()
                }),
                _ => plan.votes(votes),
            };
            plan.trials.push(Trial {
                label: votes.label(),
                enter,
                values,
                ..Trial::default()
            });
        }
    }

    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim> {
        let active = lane.active();
        let (name, answer) = match self {
            Self::Any => ("any", lane.holding(active).count() > 0),
            Self::All => ("all", lane.holding(active) == active),
            Self::Elect => ("elect", active.iter().next() == Some(lane.id)),
            Self::AllEqual => (
                "all equal",
                active
                    .iter()
                    .all(|id| lane.neighbour(id).input() == lane.input()),
            ),
        };
        vec![lane.flag(answer).claim(0, name)]
    }
}
