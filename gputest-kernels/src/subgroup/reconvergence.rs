//! `SUBGROUP_RECONVERGENCE`: whether the active lanes are those that the source suggests.
//!
//! WGSL does not require that, and no other family relies on it.

use gputest_runtime::prelude::*;

use crate::param::{listed, word};
use crate::rig::{
    self, Claim, Family, Lane, Lanes, Plan, Shape, Trial, Type, USUAL, Variant, Want,
};

/// How many ways a lane can take through a construct.
const PATHS: usize = 4;

listed! {
    /// A construct on which lanes disagree.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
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
}

use Flow::*;

#[gputest(
    name("SUBGROUP_RECONVERGENCE"),
    op = Flow::ALL,
    wg = [USUAL, [6, 5, 3]],
    category("smoke", if op == If && wg == USUAL),
    category("extended", if wg == USUAL),
    requires_with(|op, wg| Variant { r#type: Type::BALLOT, wg }.requirements(&op)),
)]
fn reconvergence(gpu: &Gpu, op: Flow, wg: Shape) {
    Variant {
        r#type: Type::BALLOT,
        wg,
    }
    .run(gpu, &op);
}

impl Flow {
    /// Whether a lane on `path` meets one on `other` inside the construct.
    fn meets_inside(self, path: usize, other: usize) -> bool {
        match self {
            If => true,
            IfElse => path / 2 == other / 2,
            Nested => matches!([path, other], [1 | 2, 1 | 2]),
            Switch => path < 2 && other == path,
            Loop => other >= path,
            Break | Continue => other == path,
            Return => path != 0 && other != 0,
        }
    }

    fn meets_after(self, path: usize, other: usize) -> bool {
        self != Nested || path.max(other) < 3
    }
}

impl Family for Flow {
    fn slots(&self) -> usize {
        2
    }

    fn wgsl(&self, _: Type) -> String {
        rig::in_branch(
            include_str!("reconvergence.wgsl"),
            &format!("flow_{}", word(self)),
        )
    }

    fn plan(&self, plan: &mut Plan) {
        for (enter, _) in plan.masks_with(0..4) {
            let (values, own_args) = (plan.distinct(), plan.own_args(PATHS));
            plan.trials.push(Trial {
                enter,
                args: [PATHS, 0, 0],
                values,
                own_args,
                ..Trial::default()
            });
        }
    }

    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim> {
        let entered = lane.trial().enter & lane.present();
        let ballot = |meets: fn(Self, usize, usize) -> bool| {
            let met: Lanes =
                entered.filter(|id| meets(*self, lane.own_arg(), lane.neighbour(id).own_arg()));
            // A lane that does not meet itself never gets there.
            Want::Value(met.into()).when(met.has(lane.id))
        };
        let mut claims = vec![ballot(Self::meets_inside).claim(0, "lanes inside")];
        claims.extend((*self != If).then(|| ballot(Self::meets_after).claim(1, "lanes after")));
        claims
    }

    fn remark(&self) -> &'static str {
        "\n  note: WGSL allows this; it breaks kernels that use subgroups in divergent control flow"
    }
}
