//! The trials of a case. Each is one workgroup, so one dispatch sweeps all masks and arguments.

use gputest_runtime::prelude::*;

use super::inputs::{self, Votes};
use super::lanes::{self, Lanes};
use super::reports::Layout;
use super::{Op, Type, Value};

/// The data of one workgroup.
#[derive(Default)]
pub struct Trial {
    /// What tells it from the other trials with its mask, for reports.
    pub label: String,
    /// The lanes that take the branch, in every subgroup.
    pub enter: Lanes,
    /// A set of lanes for the family's own use.
    pub operand: Lanes,
    pub args: [usize; 3],
    /// For each invocation.
    pub values: Vec<Value>,
    /// For each invocation, or empty.
    pub own_args: Vec<usize>,
    /// Values that all invocations can read.
    pub uniforms: Vec<Value>,
    /// Results that depend on no lane, for the oracle alone.
    pub expected: Vec<Value>,
}

/// Makes trials that suit the subgroups which a first dispatch found.
///
/// Only inputs come from that dispatch: results are judged by the reports that come with them.
pub struct Plan {
    pub of: Type,
    pub rng: Rng,
    pub trials: Vec<Trial>,
    layout: Layout,
}

impl Plan {
    pub(super) fn new(of: Type, layout: Layout, rng: Rng) -> Self {
        Self {
            of,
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

    pub fn masks(&mut self) -> Vec<Lanes> {
        lanes::activity_masks(self.lanes(), &mut self.rng)
    }

    /// Every mask with every argument.
    pub fn masks_with(&mut self, args: impl Iterator<Item = usize> + Clone) -> Vec<(Lanes, usize)> {
        let with_each = |mask| args.clone().map(move |arg| (mask, arg));
        self.masks().into_iter().flat_map(with_each).collect()
    }

    /// The powers of two up to the width.
    pub fn cluster_sizes(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        (0..=self.width().ilog2()).map(|power| 1 << power)
    }

    /// One item for each invocation, from `make` of each subgroup's number of lanes.
    pub fn by_subgroup<X: Clone + Default>(
        &mut self,
        mut make: impl FnMut(usize, &mut Rng) -> Vec<X>,
    ) -> Vec<X> {
        let mut all = vec![X::default(); self.layout.subgroups.iter().map(Vec::len).sum()];
        for members in &self.layout.subgroups {
            for (&index, item) in members.iter().zip(make(members.len(), &mut self.rng)) {
                all[index] = item;
            }
        }
        all
    }

    /// Values that tell the lanes of a subgroup apart in every component.
    pub fn distinct(&mut self) -> Vec<Value> {
        let of = self.of;
        self.by_subgroup(|count, rng| {
            of.by_component(count, || inputs::distinct(of.scalar, count, rng))
        })
    }

    pub fn operands(&mut self, op: Op) -> Vec<Value> {
        let of = self.of;
        self.by_subgroup(|count, rng| op.operands(of, count, rng))
    }

    pub fn votes(&mut self, votes: Votes) -> Vec<Value> {
        let of = self.of;
        self.by_subgroup(|count, rng| {
            of.by_component(count, || votes.column(of.scalar, count, rng))
        })
    }

    /// An argument below `limit` for each invocation.
    pub fn own_args(&mut self, limit: usize) -> Vec<usize> {
        self.by_subgroup(|count, rng| (0..count).map(|_| rng.below(limit)).collect())
    }
}
