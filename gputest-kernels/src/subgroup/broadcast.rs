//! `SUBGROUP_BROADCAST`: one lane's value to all.

use gputest_runtime::prelude::*;

use crate::param::{listed, word};
use crate::rig::{self, Claim, Family, Lane, Plan, Trial, Type, Variant, variants};

/// The lanes that `broadcast.wgsl` has a constant for.
const CONSTANT_SOURCES: [usize; 9] = [0, 1, 2, 3, 7, 12, 31, 37, 127];

listed! {
    /// How the source is named.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
    pub enum Broadcast {
        /// In the shader's text.
        Constant,
        /// It is the lowest active lane.
        First,
        /// At run time.
        NonUniform,
        /// The last two, on both sides of a branch.
        TwoBranches,
    }
}

use Broadcast::*;

#[gputest(
    name("SUBGROUP_BROADCAST"),
    op = Broadcast::ALL,
    cases(variants(&op, op.types(), matches!(op, Constant | First))),
    requires_with(|op, variant| variant.requirements(&op)),
)]
fn broadcast(gpu: &Gpu, op: Broadcast, variant: Variant) {
    variant.run(gpu, &op);
}

impl Broadcast {
    fn types(self) -> Vec<Type> {
        if self == TwoBranches {
            Type::for_emulations()
        } else {
            Type::for_builtins()
        }
    }
}

impl Family for Broadcast {
    fn slots(&self) -> usize {
        if *self == TwoBranches { 4 } else { 1 }
    }

    fn wgsl(&self, _: Type) -> String {
        rig::in_branch(include_str!("broadcast.wgsl"), &word(self))
    }

    fn plan(&self, plan: &mut Plan) {
        for enter in plan.masks() {
            let sources = enter
                .iter()
                .filter(|source| *self != Constant || CONSTANT_SOURCES.contains(source));
            for source in sources.take(if *self == First { 1 } else { usize::MAX }) {
                let (label, values) = (format!("from lane {source}"), plan.distinct());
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
        let named = lane.read(Some(lane.trial().args[0]));
        match self {
            Constant | NonUniform => vec![named.claim(0, "broadcast")],
            First => vec![first.claim(0, "broadcast first")],
            TwoBranches => {
                let slot = if lane.id < lane.present().count() / 2 {
                    0
                } else {
                    2
                };
                vec![
                    first.claim(slot, "broadcast first"),
                    named.claim(slot + 1, "broadcast"),
                ]
            }
        }
    }

    fn diverges(&self) -> bool {
        *self == TwoBranches
    }
}
