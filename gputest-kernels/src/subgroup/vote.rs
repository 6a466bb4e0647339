//! `SUBGROUP_VOTE`: any, all, elect and all-equal.

use gputest_runtime::prelude::*;
use strum::{EnumIter, IntoEnumIterator, VariantArray};

use crate::param::word;
use crate::subgroup_runner::{
    self, Claim, Family, Lane, LaneType, Trial, TrialPlan, Value, Variant, Votes, variants,
};

/// A question to the active lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param, EnumIter)]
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

#[gputest(
    name("SUBGROUP_VOTE"),
    op = Vote::iter(),
    cases(variants(&op, LaneType::for_builtins(), true)),
    requires_with(|op, variant| variant.requirements(&op)),
)]
fn vote(gpu: &Gpu, op: Vote, variant: Variant) {
    variant.run(gpu, &op);
}

/// Inputs with two values in each subgroup: one for the lanes that `votes` picks, and one for the
/// rest.
fn two_values(plan: &mut TrialPlan, votes: Votes) -> Vec<Value> {
    let value_type = plan.value_type;
    plan.by_subgroup(|count, rng| {
        let usual = value_type.value(|_| value_type.scalar.random(rng));
        // The two differ in only one component, so that each must be compared.
        let other_component = value_type.scalar.random(rng);
        let position = rng.below(value_type.components);
        let mut other = usual;
        other[position] = other_component;

        let mut values = Vec::with_capacity(count);
        for is_picked in votes.flags(count, rng) {
            values.push(if is_picked { other } else { usual });
        }
        values
    })
}

impl Family for Vote {
    fn accepts(&self, value_type: LaneType) -> bool {
        // The other votes see only a predicate, so one type is enough for them.
        *self == Self::AllEqual || value_type == LaneType::I32
    }

    fn wgsl(&self, _: LaneType) -> String {
        subgroup_runner::in_branch(include_str!("vote.wgsl"), &format!("vote_{}", word(self)))
    }

    fn plan(&self, plan: &mut TrialPlan) {
        for enter in plan.masks() {
            for &votes in Votes::VARIANTS {
                let values = if *self == Self::AllEqual {
                    two_values(plan, votes)
                } else {
                    plan.votes(votes)
                };
                plan.trials.push(Trial {
                    label: votes.label(),
                    enter,
                    values,
                    ..Trial::default()
                });
            }
        }
    }

    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim> {
        let active = lane.active();
        let (name, answer) = match self {
            Self::Any => ("any", lane.holding(active).count() > 0),
            Self::All => ("all", lane.holding(active) == active),
            Self::Elect => ("elect", active.iter().next() == Some(lane.id)),
            Self::AllEqual => {
                let has_same_input = |id| lane.neighbour(id).input() == lane.input();
                ("all equal", active.iter().all(has_same_input))
            }
        };
        vec![lane.flag(answer).claim(0, name)]
    }
}
