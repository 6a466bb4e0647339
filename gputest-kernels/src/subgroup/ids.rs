//! `SUBGROUP_IDS`: ids and sizes, in many shapes of workgroup.

use std::ops::RangeInclusive;

use gputest_runtime::prelude::*;

use crate::param::{listed, word};
use crate::rig::{
    self, Claim, Family, Lane, Lanes, Plan, Shape, Trial, Type, USUAL, Variant, Want,
};

listed! {
    /// What is asked of the device.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
    pub enum IdOp {
        /// How many lanes the subgroup really has.
        Lanes,
        /// `subgroup_size`.
        Size,
        /// `num_subgroups`.
        Count,
        /// `subgroup_id`.
        Id,
    }
}

#[gputest(
    name("SUBGROUP_IDS"),
    op = IdOp::ALL,
    wg = shapes().filter(|wg| op != IdOp::Id || wg[1..] == [1, 1]),
    category("smoke", if wg == USUAL),
    category("extended", if wg[0] > 16),
    requires_with(|op, wg| {
        let variant = Variant { r#type: Type::U32, wg };
        assert!(op != IdOp::Id || variant.is_linear(), "naga has subgroup_id only in one dimension");
        variant.requirements(&Ids { op, widths: 0..=0 })
    }),
)]
fn ids(gpu: &Gpu, op: IdOp, wg: Shape) {
    Variant {
        r#type: Type::U32,
        wg,
    }
    .run(gpu, &Ids::new(gpu, op));
}

fn shapes() -> impl Iterator<Item = Shape> {
    let along_x = [1, 3, 4, 8, 16, 32, 42, 64, 128, 135, 200, 256].map(|x| [x, 1, 1]);
    let flat = [
        [1, 8, 1],
        [1, 256, 1],
        [1, 1, 64],
        [7, 5, 1],
        [16, 16, 1],
        [64, 3, 1],
        [16, 1, 16],
    ];
    let solid = [
        [3, 3, 3],
        [4, 4, 4],
        [15, 3, 3],
        [3, 15, 3],
        [3, 3, 15],
        [32, 2, 3],
    ];
    along_x.into_iter().chain(flat).chain(solid)
}

/// The builtins agree with the subgroups that the invocations report, and with the adapter.
pub struct Ids {
    op: IdOp,
    widths: RangeInclusive<u32>,
}

impl Ids {
    /// For the widths that this device's adapter advertises.
    pub fn new(gpu: &Gpu, op: IdOp) -> Self {
        Self {
            op,
            widths: gpu.subgroup_sizes(),
        }
    }
}

impl Family for Ids {
    fn wgsl(&self, _: Type) -> String {
        rig::in_branch(include_str!("ids.wgsl"), &word(&self.op))
    }

    fn plan(&self, plan: &mut Plan) {
        // Several workgroups, since ids must start again in each.
        for _ in 0..5 {
            let values = plan.distinct();
            plan.trials.push(Trial {
                enter: Lanes::ALL,
                values,
                ..Trial::default()
            });
        }
    }

    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim> {
        let (found, count) = (lane.result(0)[0], lane.workgroup.layout.subgroups.len());
        let id_of = |subgroup| {
            Lane {
                subgroup,
                id: 0,
                ..*lane
            }
            .result(0)
        };
        match self.op {
            IdOp::Lanes => vec![lane.number(lane.invocations().len()).claim(0, "lanes")],
            IdOp::Size => {
                let advertised = Want::Such(
                    self.widths.contains(&(found as u32)),
                    "one of the adapter's sizes",
                );
                vec![advertised.claim(0, "subgroup_size")]
            }
            IdOp::Count => vec![lane.number(count).claim(0, "num_subgroups")],
            IdOp::Id => {
                let own = id_of(lane.subgroup);
                let sharing = (0..count)
                    .filter(|&subgroup| id_of(subgroup) == own)
                    .count();
                let wants = [
                    Want::Such(found < count as u64, "an id below the number of subgroups"),
                    Want::Such(lane.result(0) == own, "the id that lane 0 has"),
                    Want::Such(sharing == 1, "an id that no other subgroup has"),
                ];
                wants.map(|want| want.claim(0, "subgroup_id")).into()
            }
        }
    }
}
