//! `GROUP_BARRIER`: members see each other's writes after a barrier.

use gputest_runtime::prelude::*;
use strum::IntoEnumIterator;

use super::config::{self, Group, GroupConfig};
use crate::subgroup_runner::{Claim, Family, Lane, LaneType, Memory, TrialPlan, Variant, variants};

/// How many sets of inputs each configuration gets.
const DRAWS: usize = 4;

#[gputest(
    name("GROUP_BARRIER"),
    memory = Memory::iter(),
    cases(variants(&GroupBarrier(memory), vec![LaneType::I32], true)),
    requires_with(|memory, variant| variant.requirements(&GroupBarrier(memory))),
)]
fn barrier(gpu: &Gpu, memory: Memory, variant: Variant) {
    variant.run(gpu, &GroupBarrier(memory));
}

/// Each member reads what the one at the mirrored rank wrote.
pub struct GroupBarrier(pub Memory);

impl Family for GroupBarrier {
    fn accepts(&self, value_type: LaneType) -> bool {
        value_type == LaneType::I32
    }

    fn slots(&self) -> usize {
        2
    }

    fn wgsl(&self, _: LaneType) -> String {
        let memory = self.0;
        let memory_functions = memory.wgsl(memory.barrier());
        [
            include_str!("barrier.wgsl"),
            config::WGSL,
            &memory_functions,
        ]
        .concat()
    }

    fn plan(&self, plan: &mut TrialPlan) {
        for config in GroupConfig::all(plan.lanes()) {
            for _ in 0..DRAWS {
                let mut trial = config.trial("");
                trial.values = plan.distinct();
                plan.trials.push(trial);
            }
        }
    }

    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim> {
        let group = Group::of(lane);
        let mirrored_rank = group.members.count() - 1 - group.rank;
        let source = group.lane(mirrored_rank);
        vec![lane.read(source).claim(0, "exchange")]
    }
}
