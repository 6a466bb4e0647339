//! The trials of a case. Each is one workgroup, so one dispatch sweeps all masks and arguments.

use gputest_runtime::prelude::*;

use super::inputs::{self, Votes};
use super::lanes::{self, Lanes};
use super::reports::SubgroupLayout;
use super::{FoldOp, LaneType, Value};

/// The data of one workgroup.
#[derive(Default)]
pub struct Trial {
    /// What tells it from the other trials with its mask, for reports.
    pub label: String,
    /// The lanes that take the branch, in every subgroup.
    pub enter: Lanes,
    /// A set of lanes for the family's own use.
    pub operand: Lanes,
    /// Arguments that all invocations share.
    pub args: [usize; 3],
    /// The input of each invocation.
    pub values: Vec<Value>,
    /// An argument for each invocation, or none at all.
    pub own_args: Vec<usize>,
    /// Values that all invocations can read.
    pub uniforms: Vec<Value>,
    /// Results that depend on no lane, which only the host reads.
    pub expected: Vec<Value>,
}

/// Makes trials that suit the subgroups which a first dispatch found.
///
/// Only inputs come from that dispatch: results are judged by the reports that come with them.
pub struct TrialPlan {
    pub value_type: LaneType,
    pub rng: Rng,
    pub trials: Vec<Trial>,
    layout: SubgroupLayout,
}

impl TrialPlan {
    pub(super) fn new(value_type: LaneType, layout: SubgroupLayout, rng: Rng) -> Self {
        Self {
            value_type,
            rng,
            trials: Vec::new(),
            layout,
        }
    }

    /// The value of `subgroup_size`.
    pub fn width(&self) -> usize {
        self.layout.width
    }

    /// The lanes of the largest subgroup, which a small workgroup can keep below the width.
    pub fn lanes(&self) -> usize {
        self.layout.largest()
    }

    /// The sets of active lanes to try, with the full one first.
    pub fn masks(&mut self) -> Vec<Lanes> {
        lanes::activity_masks(self.lanes(), &mut self.rng)
    }

    /// Every mask with every argument.
    pub fn masks_with(&mut self, args: impl Iterator<Item = usize> + Clone) -> Vec<(Lanes, usize)> {
        let mut pairs = Vec::new();
        for mask in self.masks() {
            pairs.extend(args.clone().map(|arg| (mask, arg)));
        }
        pairs
    }

    /// The powers of two up to the width.
    pub fn cluster_sizes(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        (0..=self.width().ilog2()).map(|power| 1 << power)
    }

    /// One item for each invocation, from `make` of each subgroup's number of lanes.
    pub fn by_subgroup<Item: Clone + Default>(
        &mut self,
        mut make: impl FnMut(usize, &mut Rng) -> Vec<Item>,
    ) -> Vec<Item> {
        let invocations = self.layout.subgroups.iter().map(Vec::len).sum();
        let mut all = vec![Item::default(); invocations];
        for members in &self.layout.subgroups {
            for (&index, item) in members.iter().zip(make(members.len(), &mut self.rng)) {
                all[index] = item;
            }
        }
        all
    }

    /// Values that tell the lanes of a subgroup apart in every component.
    pub fn distinct(&mut self) -> Vec<Value> {
        let value_type = self.value_type;
        self.by_subgroup(|count, rng| {
            value_type.by_component(count, || inputs::distinct(value_type.scalar, count, rng))
        })
    }

    /// Values that `op` folds exactly within each subgroup.
    pub fn operands(&mut self, op: FoldOp) -> Vec<Value> {
        let value_type = self.value_type;
        self.by_subgroup(|count, rng| op.operands(value_type, count, rng))
    }

    /// Values that are true, or not 0, in this pattern within each subgroup.
    pub fn votes(&mut self, votes: Votes) -> Vec<Value> {
        let value_type = self.value_type;
        self.by_subgroup(|count, rng| {
            value_type.by_component(count, || votes.column(value_type.scalar, count, rng))
        })
    }

    /// An argument below `limit` for each invocation.
    pub fn own_args(&mut self, limit: usize) -> Vec<usize> {
        self.by_subgroup(|count, rng| (0..count).map(|_| rng.below(limit)).collect())
    }
}
