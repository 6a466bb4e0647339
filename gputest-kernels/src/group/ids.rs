//! `GROUP_IDS`: members, ids, ranges and leader.

use gputest_runtime::prelude::*;
use strum::IntoEnumIterator;

use super::config::{Group, GroupConfig, GroupKind, in_group};
use crate::subgroup_runner::{
    Claim, Family, Lane, LaneType, OTHER_SHAPES, TrialPlan, USUAL, Variant, Want, WorkgroupSize,
};

#[gputest(
    name("GROUP_IDS"),
    group = GroupKind::iter(),
    wg = [USUAL].into_iter().chain(OTHER_SHAPES),
    category("smoke", if wg == USUAL),
    category("extended", if wg == OTHER_SHAPES[1]),
    requires_with(|group, wg| Variant { r#type: LaneType::BALLOT, wg }.requirements(&group)),
)]
fn ids(gpu: &Gpu, group: GroupKind, wg: WorkgroupSize) {
    let variant = Variant {
        r#type: LaneType::BALLOT,
        wg,
    };
    variant.run(gpu, &group);
}

impl Family for GroupKind {
    fn slots(&self) -> usize {
        6
    }

    fn wgsl(&self, _: LaneType) -> String {
        in_group(include_str!("ids.wgsl"), "ids")
    }

    fn plan(&self, plan: &mut TrialPlan) {
        let mut configs = GroupConfig::all(plan.lanes());
        configs.retain(|config| config.kind == *self);
        // SYCL's configurations are few, so every size and every activity mask is tried as well.
        if *self == Self::FixedSize {
            for size in 1..=plan.width() {
                configs.push(GroupConfig::fixed_size(size));
            }
        } else {
            for lanes in plan.masks() {
                configs.push(GroupConfig::on_lanes(*self, lanes));
            }
        }
        for config in configs {
            let mut trial = config.trial("");
            trial.values = plan.distinct();
            plan.trials.push(trial);
        }
    }

    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim> {
        let group = Group::of(lane);
        vec![
            Want::Value(group.members.into()).claim(0, "members"),
            lane.number(group.rank).claim(1, "local id"),
            lane.number(group.members.count()).claim(2, "local range"),
            lane.number(group.id).claim(3, "group id"),
            lane.number(group.count).claim(4, "group range"),
            lane.flag(group.rank == 0).claim(5, "leader"),
        ]
    }
}
