//! `GROUP_BARRIER`: members see each other's writes after a barrier.

use gputest_runtime::prelude::*;

use super::config::{self, Group, sweep};
use crate::rig::{Claim, Family, Lane, Memory, Plan, Trial, Type, Variant, variants};

#[gputest(
    name("GROUP_BARRIER"),
    memory = Memory::ALL,
    cases(variants(&GroupBarrier(memory), vec![Type::I32], true)),
    requires_with(|memory, variant| variant.requirements(&GroupBarrier(memory))),
)]
fn barrier(gpu: &Gpu, memory: Memory, variant: Variant) {
    variant.run(gpu, &GroupBarrier(memory));
}

/// Each member reads what the one at the mirrored rank wrote.
pub struct GroupBarrier(pub Memory);

impl Family for GroupBarrier {
    fn accepts(&self, of: Type) -> bool {
        of == Type::I32
    }

    fn slots(&self) -> usize {
        2
    }

    fn wgsl(&self, _: Type) -> String {
        [
            include_str!("barrier.wgsl"),
            config::WGSL,
            &self.0.wgsl(self.0.barrier()),
        ]
        .concat()
    }

    fn plan(&self, plan: &mut Plan) {
        sweep(plan, &[(); 4], |plan, config, ()| Trial {
            values: plan.distinct(),
            ..config.trial("")
        });
    }

    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim> {
        let group = Group::of(lane);
        vec![
            lane.read(group.lane(group.members.count() - 1 - group.rank))
                .claim(0, "exchange"),
        ]
    }
}
