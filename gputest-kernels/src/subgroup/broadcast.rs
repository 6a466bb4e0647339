//! `SUBGROUP_BROADCAST`: one lane's value to all.

use gputest_runtime::prelude::*;
use strum::{EnumIter, IntoEnumIterator};

use crate::param::word;
use crate::subgroup_runner::{
    self, Claim, Family, Lane, LaneType, Lanes, Trial, TrialPlan, Variant, variants,
};

/// The lanes that `broadcast.wgsl` has a constant for.
const CONSTANT_SOURCES: [usize; 9] = [0, 1, 2, 3, 7, 12, 31, 37, 127];

/// How the source is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param, EnumIter)]
pub enum Broadcast {
    /// The source is a constant in the shader's text.
    Constant,
    /// The source is the lowest active lane.
    First,
    /// The source is chosen at run time.
    NonUniform,
    /// `First` and `NonUniform` run on both sides of a branch.
    TwoBranches,
}

#[gputest(
    name("SUBGROUP_BROADCAST"),
    op = Broadcast::iter(),
    cases(variants(&op, op.types(), matches!(op, Broadcast::Constant | Broadcast::First))),
    requires_with(|op, variant| variant.requirements(&op)),
)]
fn broadcast(gpu: &Gpu, op: Broadcast, variant: Variant) {
    variant.run(gpu, &op);
}

impl Broadcast {
    fn types(self) -> Vec<LaneType> {
        if self == Self::TwoBranches {
            LaneType::for_emulations()
        } else {
            LaneType::for_builtins()
        }
    }

    /// The lanes to broadcast from, when those of `active` take part.
    fn sources(self, active: Lanes) -> Vec<usize> {
        let lanes = active.iter();
        match self {
            Self::Constant => lanes
                .filter(|lane| CONSTANT_SOURCES.contains(lane))
                .collect(),
            Self::First => lanes.take(1).collect(),
            Self::NonUniform | Self::TwoBranches => lanes.collect(),
        }
    }
}

impl Family for Broadcast {
    fn slots(&self) -> usize {
        if *self == Self::TwoBranches { 4 } else { 1 }
    }

    fn wgsl(&self, _: LaneType) -> String {
        subgroup_runner::in_branch(include_str!("broadcast.wgsl"), &word(self))
    }

    fn plan(&self, plan: &mut TrialPlan) {
        for enter in plan.masks() {
            for source in self.sources(enter) {
                let label = format!("from lane {source}");
                let values = plan.distinct();
                plan.trials.push(Trial {
                    label,
                    enter,
                    args: [source, 0, 0],
                    values,
                    ..Trial::default()
                });
            }
        }
    }

    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim> {
        let first = lane.read(lane.active().iter().next());
        let [source, _, _] = lane.trial().args;
        let named = lane.read(Some(source));
        match self {
            Self::Constant | Self::NonUniform => vec![named.claim(0, "broadcast")],
            Self::First => vec![first.claim(0, "broadcast first")],
            Self::TwoBranches => {
                // The two halves of the subgroup take different sides, each with two slots.
                let in_lower_half = lane.id < lane.present().count() / 2;
                let slot = if in_lower_half { 0 } else { 2 };
                vec![
                    first.claim(slot, "broadcast first"),
                    named.claim(slot + 1, "broadcast"),
                ]
            }
        }
    }

    fn diverges(&self) -> bool {
        *self == Self::TwoBranches
    }
}
