//! `SUBGROUP_SHUFFLE`, `SUBGROUP_ROTATE` and `SUBGROUP_QUAD`: each lane reads another.

use gputest_runtime::prelude::*;
use strum::{EnumIter, IntoEnumIterator};

use crate::param::word;
use crate::subgroup_runner::{
    self, Claim, Family, Lane, LaneType, Lanes, Trial, TrialPlan, Variant, variants,
};

/// How many sets of per-lane arguments each mask gets.
const DRAWS: usize = 8;

fn kernel(family: &str, op: &impl Param) -> String {
    let function = format!("{family}_{}", word(op));
    subgroup_runner::in_branch(include_str!("shuffle.wgsl"), &function)
}

/// How a lane finds its source. `Each` gives every lane an argument of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param, EnumIter)]
pub enum Shuffle {
    /// The argument is the source.
    Index,
    /// `lane ^ argument`.
    Xor,
    /// `lane - argument`.
    Up,
    /// `lane + argument`.
    Down,
    /// `lane ^ argument`, with the lane's own argument.
    XorEach,
    /// `lane - argument`, with the lane's own argument.
    UpEach,
    /// `lane + argument`, with the lane's own argument.
    DownEach,
}

#[gputest(
    name("SUBGROUP_SHUFFLE"),
    op = Shuffle::iter(),
    cases(variants(&op, op.types(), op.is_builtin())),
    requires_with(|op, variant| variant.requirements(&op)),
)]
fn shuffle(gpu: &Gpu, op: Shuffle, variant: Variant) {
    variant.run(gpu, &op);
}

impl Shuffle {
    fn is_builtin(self) -> bool {
        matches!(self, Self::Index | Self::Xor | Self::Up | Self::Down)
    }

    fn types(self) -> Vec<LaneType> {
        if self.is_builtin() {
            LaneType::for_builtins()
        } else {
            LaneType::for_emulations()
        }
    }

    /// Whether all lanes must give the same argument.
    fn is_uniform(self) -> bool {
        matches!(self, Self::Xor | Self::Up | Self::Down)
    }

    /// The lane that `lane` reads, unless it would lie below lane 0.
    fn source(self, lane: usize, arg: usize) -> Option<usize> {
        match self {
            Self::Index => Some(arg),
            Self::Xor | Self::XorEach => Some(lane ^ arg),
            Self::Up | Self::UpEach => lane.checked_sub(arg),
            Self::Down | Self::DownEach => Some(lane + arg),
        }
    }

    /// Draws an argument for `lane`, which mostly names an active lane.
    fn draw_argument(self, lane: usize, active: Lanes, width: usize, rng: &mut Rng) -> usize {
        let mut useful = Vec::new();
        for arg in 0..width {
            if let Some(source) = self.source(lane, arg)
                && active.has(source)
            {
                useful.push(arg);
            }
        }
        // Some arguments are out of range, which must not disturb the other lanes.
        if useful.is_empty() || rng.below(4) == 0 {
            return rng.below(2 * width);
        }
        useful[rng.below(useful.len())]
    }

    /// Adds a trial for each mask and each argument below the width.
    fn plan_shared_arguments(plan: &mut TrialPlan) {
        for (enter, arg) in plan.masks_with(0..plan.width()) {
            let label = format!("argument {arg}");
            let values = plan.distinct();
            plan.trials.push(Trial {
                label,
                enter,
                args: [arg, 0, 0],
                values,
                ..Trial::default()
            });
        }
    }

    /// Adds [`DRAWS`] trials for each mask, in which each lane has an argument of its own.
    fn plan_own_arguments(self, plan: &mut TrialPlan) {
        let width = plan.width();
        for enter in plan.masks() {
            for _ in 0..DRAWS {
                let values = plan.distinct();
                let own_args = plan.by_subgroup(|count, rng| {
                    let active = enter & Lanes::below(count);
                    let mut args = Vec::with_capacity(count);
                    for lane in 0..count {
                        args.push(self.draw_argument(lane, active, width, rng));
                    }
                    args
                });
                plan.trials.push(Trial {
                    enter,
                    values,
                    own_args,
                    ..Trial::default()
                });
            }
        }
    }
}

impl Family for Shuffle {
    fn wgsl(&self, _: LaneType) -> String {
        kernel("shuffle", self)
    }

    fn plan(&self, plan: &mut TrialPlan) {
        if self.is_uniform() {
            Self::plan_shared_arguments(plan);
        } else {
            self.plan_own_arguments(plan);
        }
    }

    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim> {
        let arg = if self.is_uniform() {
            lane.trial().args[0]
        } else {
            lane.own_arg()
        };
        vec![lane.read(self.source(lane.id, arg)).claim(0, "shuffle")]
    }
}

/// The ring of lanes that the values go round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param, EnumIter)]
pub enum Rotate {
    /// The subgroup's width.
    Whole,
    /// Aligned blocks of each power of two.
    Clustered,
}

#[gputest(
    name("SUBGROUP_ROTATE"),
    op = Rotate::iter(),
    cases(variants(&op, LaneType::for_emulations(), op == Rotate::Clustered)),
    requires_with(|op, variant| variant.requirements(&op)),
)]
fn rotate(gpu: &Gpu, op: Rotate, variant: Variant) {
    variant.run(gpu, &op);
}

impl Family for Rotate {
    fn wgsl(&self, _: LaneType) -> String {
        kernel("rotate", self)
    }

    fn plan(&self, plan: &mut TrialPlan) {
        let width = plan.width();
        let is_clustered = *self == Self::Clustered;
        let sizes = plan
            .cluster_sizes()
            .filter(|&size| is_clustered || size == width);
        for (enter, size) in plan.masks_with(sizes) {
            // The full mask gets every delta, and one past a whole turn. The others get a sample.
            let deltas: Vec<usize> = if enter.count() == plan.lanes() {
                (0..size + 2).collect()
            } else {
                vec![1, size - 1, plan.rng.below(2 * width)]
            };
            for delta in deltas {
                let label = format!("by {delta} within {size}");
                let values = plan.distinct();
                plan.trials.push(Trial {
                    label,
                    enter,
                    args: [delta, size, 0],
                    values,
                    ..Trial::default()
                });
            }
        }
    }

    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim> {
        let [delta, size, _] = lane.trial().args;
        // This walks round the ring, so that it shares no arithmetic with the kernel.
        let ring: Vec<usize> = Lanes::block(lane.id, size).iter().collect();
        let mut from_this_lane = ring.into_iter().cycle().skip_while(|&id| id != lane.id);
        let source = from_this_lane.nth(delta);
        vec![lane.read(source).claim(0, "rotate")]
    }
}

/// An exchange within blocks of four lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param, EnumIter)]
pub enum Quad {
    /// A broadcast from each of the four lanes.
    Broadcast,
    /// Swaps along x, along y and diagonally.
    Swap,
}

#[gputest(
    name("SUBGROUP_QUAD"),
    op = Quad::iter(),
    cases(variants(&op, LaneType::for_builtins(), true)),
    requires_with(|op, variant| variant.requirements(&op)),
)]
fn quad(gpu: &Gpu, op: Quad, variant: Variant) {
    variant.run(gpu, &op);
}

impl Family for Quad {
    fn slots(&self) -> usize {
        4
    }

    fn wgsl(&self, _: LaneType) -> String {
        kernel("quad", self)
    }

    fn plan(&self, plan: &mut TrialPlan) {
        for enter in plan.masks() {
            let values = plan.distinct();
            plan.trials.push(Trial {
                enter,
                values,
                ..Trial::default()
            });
        }
    }

    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim> {
        match self {
            Self::Broadcast => {
                let mut claims = Vec::new();
                for (slot, source) in Lanes::block(lane.id, 4).iter().enumerate() {
                    claims.push(lane.read(Some(source)).claim(slot, "quadBroadcast"));
                }
                claims
            }
            // The lowest bit of a lane's id is its x in the quad, and the next bit is its y.
            Self::Swap => vec![
                lane.read(Some(lane.id ^ 1)).claim(0, "quadSwapX"),
                lane.read(Some(lane.id ^ 2)).claim(1, "quadSwapY"),
                lane.read(Some(lane.id ^ 3)).claim(2, "quadSwapDiagonal"),
            ],
        }
    }
}
