//! `SUBGROUP_RECONVERGENCE`: whether the active lanes are those that the source suggests.
//!
//! WGSL does not require that, and no other family relies on it.

use gputest_runtime::prelude::*;
use strum::{EnumIter, IntoEnumIterator};

use crate::param::word;
use crate::subgroup_runner::{
    self, Claim, Family, Lane, LaneType, Trial, TrialPlan, USUAL, Variant, Want, WorkgroupSize,
};

/// How many ways a lane can take through a construct.
const PATHS: usize = 4;

/// How many choices of the lanes' paths each mask gets.
const DRAWS: usize = 4;

/// A construct on which lanes disagree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param, EnumIter)]
pub enum Flow {
    /// The branch that the other families run in.
    If,
    /// Both sides of a branch.
    IfElse,
    /// A branch in a branch.
    Nested,
    /// The arms of a `switch`.
    Switch,
    /// A loop with a count for each lane.
    Loop,
    /// The branch that leaves a loop.
    Break,
    /// What follows a `continue`.
    Continue,
    /// What follows an early `return`.
    Return,
}

#[gputest(
    name("SUBGROUP_RECONVERGENCE"),
    op = Flow::iter(),
    wg = [USUAL, [6, 5, 3]],
    category("smoke", if op == Flow::If && wg == USUAL),
    category("extended", if wg == USUAL),
    requires_with(|op, wg| Variant { r#type: LaneType::BALLOT, wg }.requirements(&op)),
)]
fn reconvergence(gpu: &Gpu, op: Flow, wg: WorkgroupSize) {
    let variant = Variant {
        r#type: LaneType::BALLOT,
        wg,
    };
    variant.run(gpu, &op);
}

impl Flow {
    /// Whether a lane on `path` meets one on `other` inside the construct.
    fn meets_inside(self, path: usize, other: usize) -> bool {
        match self {
            Self::If => true,
            Self::IfElse => path / 2 == other / 2,
            Self::Nested => matches!([path, other], [1 | 2, 1 | 2]),
            Self::Switch => path < 2 && other == path,
            // The ballot that stays is that of the lane's last round, which longer loops share.
            Self::Loop => other >= path,
            Self::Break | Self::Continue => other == path,
            Self::Return => path != 0 && other != 0,
        }
    }

    /// Whether a lane on `path` meets one on `other` after the construct.
    fn meets_after(self, path: usize, other: usize) -> bool {
        // `Nested` takes this ballot inside its outer branch, which the last path skips.
        self != Self::Nested || path.max(other) < 3
    }
}

/// The ballot that `lane` must take at a place where it `meets` the lanes on some paths.
fn expected_ballot(lane: &Lane<'_>, meets: impl Fn(usize) -> bool) -> Want {
    let entered = lane.trial().enter & lane.present();
    let met = entered.filter(|id| meets(lane.neighbour(id).own_arg()));
    // A lane that does not meet itself never gets there.
    Want::Value(met.into()).when(met.has(lane.id))
}

impl Family for Flow {
    fn slots(&self) -> usize {
        2
    }

    fn wgsl(&self, _: LaneType) -> String {
        let function = format!("flow_{}", word(self));
        subgroup_runner::in_branch(include_str!("reconvergence.wgsl"), &function)
    }

    fn plan(&self, plan: &mut TrialPlan) {
        for enter in plan.masks() {
            for _ in 0..DRAWS {
                let values = plan.distinct();
                let own_args = plan.own_args(PATHS);
                plan.trials.push(Trial {
                    enter,
                    args: [PATHS, 0, 0],
                    values,
                    own_args,
                    ..Trial::default()
                });
            }
        }
    }

    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim> {
        let path = lane.own_arg();
        let inside = expected_ballot(lane, |other| self.meets_inside(path, other));
        let mut claims = vec![inside.claim(0, "lanes inside")];
        // The kernel of `If` has no branch of its own, and so takes no second ballot.
        if *self != Self::If {
            let after = expected_ballot(lane, |other| self.meets_after(path, other));
            claims.push(after.claim(1, "lanes after"));
        }
        claims
    }

    fn remark(&self) -> Option<&'static str> {
        Some(
            "WGSL allows this, but it breaks kernels that use subgroups in divergent control flow.",
        )
    }
}
