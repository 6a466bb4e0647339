//! `GROUP_IDS`: members, ids, ranges and leader.

use gputest_runtime::prelude::*;

use super::config::{Config, Group, Kind, in_group};
use crate::rig::{
    Claim, Family, Lane, OTHER_SHAPES, Plan, Shape, Trial, Type, USUAL, Variant, Want,
};

#[gputest(
    name("GROUP_IDS"),
    group = Kind::ALL,
    wg = [USUAL].into_iter().chain(OTHER_SHAPES),
    category("smoke", if wg == USUAL),
    category("extended", if wg == OTHER_SHAPES[1]),
    requires_with(|group, wg| Variant { r#type: Type::BALLOT, wg }.requirements(&group)),
)]
fn ids(gpu: &Gpu, group: Kind, wg: Shape) {
    Variant {
        r#type: Type::BALLOT,
        wg,
    }
    .run(gpu, &group);
}

impl Family for Kind {
    fn slots(&self) -> usize {
        6
    }

    fn wgsl(&self, _: Type) -> String {
        in_group(include_str!("ids.wgsl"), "ids")
    }

    fn plan(&self, plan: &mut Plan) {
        let mut configs = Config::all(plan.lanes());
        configs.retain(|config| config.kind == *self);
        // Beyond SYCL's: every size, and every activity mask.
        match self {
            Self::FixedSize => configs.extend((1..=plan.width()).map(Config::fixed_size)),
            _ => configs.extend(plan.masks().into_iter().map(|lanes| Config {
                kind: *self,
                lanes,
                size: 0,
            })),
        }
        for config in configs {
            let values = plan.distinct();
            plan.trials.push(Trial {
                values,
                ..config.trial("")
            });
        }
    }

    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim> {
        let Group {
            members,
            rank,
            id,
            count,
            ..
        } = Group::of(lane);
        vec![
            Want::Value(members.into()).claim(0, "members"),
            lane.number(rank).claim(1, "local id"),
            lane.number(members.count()).claim(2, "local range"),
            lane.number(id).claim(3, "group id"),
            lane.number(count).claim(4, "group range"),
            lane.flag(rank == 0).claim(5, "leader"),
        ]
    }
}
