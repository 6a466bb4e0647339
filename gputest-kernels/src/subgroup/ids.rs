//! `SUBGROUP_IDS`: ids and sizes, in many shapes of workgroup.

use std::ops::RangeInclusive;

use gputest_runtime::prelude::*;
use strum::{EnumIter, IntoEnumIterator};

use crate::param::word;
use crate::subgroup_runner::{
    self, Claim, Family, Lane, LaneType, Lanes, Trial, TrialPlan, USUAL, Variant, Want,
    WorkgroupSize,
};

/// What is asked of the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param, EnumIter)]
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

#[gputest(
    name("SUBGROUP_IDS"),
    op = IdOp::iter(),
    wg = shapes().filter(|wg| op != IdOp::Id || wg[1..] == [1, 1]),
    category("smoke", if wg == USUAL),
    category("extended", if wg[0] > 16),
    requires_with(|op, wg| {
        let variant = Variant { r#type: LaneType::U32, wg };
        assert!(
            op != IdOp::Id || variant.is_linear(),
            "naga has subgroup_id only in workgroups of one dimension, so wg must be [x,1,1]"
        );
        // No device is known yet, and the requirements do not depend on its widths.
        variant.requirements(&Ids { op, widths: 0..=0 })
    }),
)]
fn ids(gpu: &Gpu, op: IdOp, wg: WorkgroupSize) {
    let variant = Variant {
        r#type: LaneType::U32,
        wg,
    };
    variant.run(gpu, &Ids::new(gpu, op));
}

fn shapes() -> impl Iterator<Item = WorkgroupSize> {
    let along_x = [1, 3, 4, 8, 16, 32, 42, 64, 128, 135, 200, 256].map(|length| [length, 1, 1]);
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
    /// Expects the widths that this device's adapter advertises.
    pub fn new(gpu: &Gpu, op: IdOp) -> Self {
        Self {
            op,
            widths: gpu.subgroup_sizes(),
        }
    }
}

impl Family for Ids {
    fn wgsl(&self, _: LaneType) -> String {
        subgroup_runner::in_branch(include_str!("ids.wgsl"), &word(&self.op))
    }

    fn plan(&self, plan: &mut TrialPlan) {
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
        match self.op {
            IdOp::Lanes => vec![lane.number(lane.invocations().len()).claim(0, "lanes")],
            IdOp::Size => {
                let size = lane.result(0)[0] as u32;
                let advertised =
                    Want::Such(self.widths.contains(&size), "one of the adapter's sizes");
                vec![advertised.claim(0, "subgroup_size")]
            }
            IdOp::Count => vec![lane.number(subgroup_count(lane)).claim(0, "num_subgroups")],
            IdOp::Id => subgroup_id_claims(lane),
        }
    }
}

fn subgroup_count(lane: &Lane<'_>) -> usize {
    lane.workgroup.layout.subgroups.len()
}

/// WGSL does not say which subgroup gets which id, so the ids need only be consistent.
fn subgroup_id_claims(lane: &Lane<'_>) -> Vec<Claim> {
    let id_of = |subgroup| {
        let first_lane = Lane {
            subgroup,
            id: 0,
            ..*lane
        };
        first_lane.result(0)
    };
    let count = subgroup_count(lane);
    let found = lane.result(0);
    let own_id = id_of(lane.subgroup);
    let with_own_id = (0..count).filter(|&subgroup| id_of(subgroup) == own_id);
    let is_unique = with_own_id.count() == 1;
    let wants = [
        Want::Such(
            found[0] < count as u64,
            "an id below the number of subgroups",
        ),
        Want::Such(found == own_id, "the id that lane 0 has"),
        Want::Such(is_unique, "an id that no other subgroup has"),
    ];
    wants.map(|want| want.claim(0, "subgroup_id")).into()
}
