//! `SUBGROUP_SHUFFLE`, `SUBGROUP_ROTATE` and `SUBGROUP_QUAD`: each lane reads another.

use gputest_runtime::prelude::*;

use crate::param::{listed, word};
use crate::rig::{self, Claim, Family, Lane, Lanes, Plan, Trial, Type, Variant, variants};

/// How many sets of per-lane arguments each mask gets.
const DRAWS: usize = 8;

fn kernel(family: &str, op: &impl Param) -> String {
    rig::in_branch(
        include_str!("shuffle.wgsl"),
        &format!("{family}_{}", word(op)),
    )
}

listed! {
    /// How a lane finds its source. `Each` gives every lane an argument of its own.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
    pub enum Shuffle {
        /// The argument is the source.
        Index,
        /// `lane ^ argument`.
        Xor,
        /// `lane - argument`.
        Up,
        /// `lane + argument`.
        Down,
        /// As `Xor`.
        XorEach,
        /// As `Up`.
        UpEach,
        /// As `Down`.
        DownEach,
    }
}

use Shuffle::*;

#[gputest(
    name("SUBGROUP_SHUFFLE"),
    op = Shuffle::ALL,
    cases(variants(&op, op.types(), op.is_builtin())),
    requires_with(|op, variant| variant.requirements(&op)),
)]
fn shuffle(gpu: &Gpu, op: Shuffle, variant: Variant) {
    variant.run(gpu, &op);
}

impl Shuffle {
    fn is_builtin(self) -> bool {
        matches!(self, Index | Xor | Up | Down)
    }

    fn types(self) -> Vec<Type> {
        if self.is_builtin() {
            Type::for_builtins()
        } else {
            Type::for_emulations()
        }
    }

    fn is_uniform(self) -> bool {
        matches!(self, Xor | Up | Down)
    }

    fn source(self, lane: usize, arg: usize) -> Option<usize> {
        match self {
            Index => Some(arg),
            Xor | XorEach => Some(lane ^ arg),
            Up | UpEach => lane.checked_sub(arg),
            Down | DownEach => Some(lane + arg),
        }
    }

    /// Mostly one that names an active lane. The rest may be out of range, which must not disturb
    /// the other lanes.
    fn draw(self, lane: usize, active: Lanes, width: usize, rng: &mut Rng) -> usize {
        let reaches = |&arg: &usize| {
            self.source(lane, arg)
                .is_some_and(|source| active.has(source))
        };
        let useful = Vec::from_iter((0..width).filter(reaches));
        match useful.is_empty() || rng.below(4) == 0 {
            true => rng.below(2 * width),
            false => useful[rng.below(useful.len())],
        }
    }
}

impl Family for Shuffle {
    fn wgsl(&self, _: Type) -> String {
        kernel("shuffle", self)
    }

    fn plan(&self, plan: &mut Plan) {
        let width = plan.width();
        for (enter, arg) in plan.masks_with(0..if self.is_uniform() { width } else { DRAWS }) {
            let mut trial = Trial {
                enter,
                values: plan.distinct(),
                ..Trial::default()
            };
            if self.is_uniform() {
                (trial.label, trial.args[0]) = (format!("argument {arg}"), arg);
            } else {
                trial.own_args = plan.by_subgroup(|count, rng| {
                    let active = enter & Lanes::below(count);
                    (0..count)
                        .map(|lane| self.draw(lane, active, width, rng))
                        .collect()
                });
            }
            plan.trials.push(trial);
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

listed! {
    /// Within what the values go round.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
    pub enum Rotate {
        /// The subgroup's width.
        Whole,
        /// Aligned blocks of each power of two.
        Clustered,
    }
}

#[gputest(
    name("SUBGROUP_ROTATE"),
    op = Rotate::ALL,
    cases(variants(&op, Type::for_emulations(), op == Rotate::Clustered)),
    requires_with(|op, variant| variant.requirements(&op)),
)]
fn rotate(gpu: &Gpu, op: Rotate, variant: Variant) {
    variant.run(gpu, &op);
}

impl Family for Rotate {
    fn wgsl(&self, _: Type) -> String {
        kernel("rotate", self)
    }

    fn plan(&self, plan: &mut Plan) {
        let width = plan.width();
        let sizes = plan
            .cluster_sizes()
            .filter(|&size| *self == Self::Clustered || size == width);
        for (enter, size) in plan.masks_with(sizes) {
            // Every delta, and one past a whole turn, with the full mask; a sample with the others.
            let deltas = match enter.count() == plan.lanes() {
                true => Vec::from_iter(0..size + 2),
                false => vec![1, size - 1, plan.rng.below(2 * width)],
            };
            for delta in deltas {
                let (label, values) = (format!("by {delta} within {size}"), plan.distinct());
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
        let ring = Vec::from_iter(Lanes::block(lane.id, size).iter());
        let source = ring
            .into_iter()
            .cycle()
            .skip_while(|&id| id != lane.id)
            .nth(delta);
        vec![lane.read(source).claim(0, "rotate")]
    }
}

listed! {
    /// An exchange within blocks of four lanes.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
    pub enum Quad {
        /// From each of the four.
        Broadcast,
        /// Along x, along y and diagonally.
        Swap,
    }
}

#[gputest(
    name("SUBGROUP_QUAD"),
    op = Quad::ALL,
    cases(variants(&op, Type::for_builtins(), true)),
    requires_with(|op, variant| variant.requirements(&op)),
)]
fn quad(gpu: &Gpu, op: Quad, variant: Variant) {
    variant.run(gpu, &op);
}

impl Family for Quad {
    fn slots(&self) -> usize {
        4
    }

    fn wgsl(&self, _: Type) -> String {
        kernel("quad", self)
    }

    fn plan(&self, plan: &mut Plan) {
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
        let sources = match self {
            Self::Broadcast => Vec::from_iter(
                Lanes::block(lane.id, 4)
                    .iter()
                    .map(|id| ("quadBroadcast", id)),
            ),
            Self::Swap => vec![
                ("quadSwapX", lane.id ^ 1),
                ("quadSwapY", lane.id ^ 2),
                ("quadSwapDiagonal", lane.id ^ 3),
            ],
        };
        let claim = |(slot, (name, source))| lane.read(Some(source)).claim(slot, name);
        sources.into_iter().enumerate().map(claim).collect()
    }
}
