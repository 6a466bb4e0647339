//! `SUBGROUP_REDUCE`, `SUBGROUP_SCAN` and `SUBGROUP_CLUSTERED_REDUCE`.

use gputest_runtime::prelude::*;
use strum::IntoEnumIterator;

use crate::subgroup_runner::{
    self, Claim, Family, FoldOp, Lane, LaneType, Lanes, Trial, TrialPlan, Variant, Want, variants,
};

/// How many sets of inputs each mask gets.
const DRAWS: usize = 3;

#[gputest(
    name("SUBGROUP_REDUCE"),
    op = FoldOp::iter(),
    cases(variants(&Reduce(op), LaneType::for_builtins(), matches!(op, FoldOp::Add | FoldOp::Max))),
    requires_with(|op, variant| variant.requirements(&Reduce(op))),
)]
fn reduce(gpu: &Gpu, op: FoldOp, variant: Variant) {
    variant.run(gpu, &Reduce(op));
}

#[gputest(
    name("SUBGROUP_SCAN"),
    op = FoldOp::iter(),
    cases(variants(&Scan(op), Scan(op).types(), matches!(op, FoldOp::Add | FoldOp::Min))),
    requires_with(|op, variant| variant.requirements(&Scan(op))),
)]
fn scan(gpu: &Gpu, op: FoldOp, variant: Variant) {
    variant.run(gpu, &Scan(op));
}

#[gputest(
    name("SUBGROUP_CLUSTERED_REDUCE"),
    op = FoldOp::iter(),
    cases(variants(&ClusteredReduce(op), LaneType::for_emulations(), op == FoldOp::Add)),
    requires_with(|op, variant| variant.requirements(&ClusteredReduce(op))),
)]
fn clustered_reduce(gpu: &Gpu, op: FoldOp, variant: Variant) {
    variant.run(gpu, &ClusteredReduce(op));
}

/// The kernel called `function`, with the three functions that depend on the operator.
fn kernel(function: &str, op: FoldOp, value_type: LaneType) -> String {
    let mut wgsl = subgroup_runner::in_branch(include_str!("fold.wgsl"), function);
    let reduce = reduce_expression(op, value_type);
    let [inclusive, exclusive] = scan_expressions(op);
    wgsl += &format!("fn builtin_reduce(value: T) -> T {{ return {reduce}; }}\n");
    wgsl += &format!("fn builtin_inclusive(value: T) -> T {{ return {inclusive}; }}\n");
    wgsl += &format!("fn builtin_exclusive(value: T) -> T {{ return {exclusive}; }}\n");
    wgsl += &op.wgsl(value_type);
    wgsl
}

/// The WGSL that reduces `value` over the active lanes.
fn reduce_expression(op: FoldOp, value_type: LaneType) -> String {
    match op {
        FoldOp::LogicalAnd => "T(subgroupAll(holds(value)))".into(),
        FoldOp::LogicalOr => "T(subgroupAny(holds(value)))".into(),
        FoldOp::LogicalXor => "T(lanes_count(subgroupBallot(holds(value))) % 2u)".into(),
        // naga has no bitwise builtins for 16 bits.
        FoldOp::And | FoldOp::Or | FoldOp::Xor if value_type.scalar.bits() == 16 => {
            library_call("reduce")
        }
        // The other operators are named as in WGSL's builtins.
        _ => format!("subgroup{op:?}(value)"),
    }
}

/// The WGSL for the inclusive scan of `value`, and that for the exclusive one.
fn scan_expressions(op: FoldOp) -> [String; 2] {
    if Scan(op).is_builtin() {
        [
            format!("subgroupInclusive{op:?}(value)"),
            format!("subgroupExclusive{op:?}(value)"),
        ]
    } else {
        [
            library_call("inclusive_scan"),
            library_call("exclusive_scan"),
        ]
    }
}

/// A call of the group library, which stands in for a builtin that WGSL lacks.
fn library_call(name: &str) -> String {
    format!("fold_{name}(opportunistic_group(lane), value, fold_identity())")
}

/// Adds [`DRAWS`] trials for each mask.
fn plan_draws(plan: &mut TrialPlan, op: FoldOp) {
    for enter in plan.masks() {
        for _ in 0..DRAWS {
            let values = plan.operands(op);
            plan.trials.push(Trial {
                enter,
                values,
                ..Trial::default()
            });
        }
    }
}

/// Every active lane gets the result for all of them.
pub struct Reduce(pub FoldOp);

impl Family for Reduce {
    fn accepts(&self, value_type: LaneType) -> bool {
        self.0.accepts(value_type)
    }

    fn wgsl(&self, value_type: LaneType) -> String {
        kernel("reduce", self.0, value_type)
    }

    fn plan(&self, plan: &mut TrialPlan) {
        plan_draws(plan, self.0);
    }

    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim> {
        let total = Want::Fold(self.0, lane.active(), None);
        vec![total.claim(0, "reduce")]
    }
}

/// Every active lane gets the result for those up to itself, and for those below itself.
pub struct Scan(pub FoldOp);

impl Scan {
    fn is_builtin(&self) -> bool {
        // WGSL has scans for no other operator.
        matches!(self.0, FoldOp::Add | FoldOp::Mul)
    }

    fn types(&self) -> Vec<LaneType> {
        if self.is_builtin() {
            LaneType::for_builtins()
        } else {
            LaneType::for_emulations()
        }
    }
}

impl Family for Scan {
    fn accepts(&self, value_type: LaneType) -> bool {
        self.0.accepts(value_type)
    }

    fn slots(&self) -> usize {
        2
    }

    fn wgsl(&self, value_type: LaneType) -> String {
        kernel("scan", self.0, value_type)
    }

    fn plan(&self, plan: &mut TrialPlan) {
        plan_draws(plan, self.0);
    }

    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim> {
        let fold_below = |end| Want::Fold(self.0, lane.active() & Lanes::below(end), None);
        vec![
            fold_below(lane.id + 1).claim(0, "inclusive scan"),
            fold_below(lane.id).claim(1, "exclusive scan"),
        ]
    }
}

/// Every active lane gets the result for those in its aligned block.
pub struct ClusteredReduce(pub FoldOp);

impl Family for ClusteredReduce {
    fn accepts(&self, value_type: LaneType) -> bool {
        self.0.accepts(value_type)
    }

    fn slots(&self) -> usize {
        2
    }

    fn wgsl(&self, value_type: LaneType) -> String {
        kernel("clustered_reduce", self.0, value_type)
    }

    fn plan(&self, plan: &mut TrialPlan) {
        for (enter, size) in plan.masks_with(plan.cluster_sizes()) {
            let label = format!("clusters of {size}");
            let values = plan.operands(self.0);
            plan.trials.push(Trial {
                label,
                enter,
                args: [size, 0, 0],
                values,
                ..Trial::default()
            });
        }
    }

    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim> {
        let [size, _, _] = lane.trial().args;
        let cluster = Lanes::block(lane.id, size);
        let total = Want::Fold(self.0, cluster & lane.active(), None);
        // The butterfly shuffles from every lane of its cluster, and an inactive one may give anything.
        let butterfly = total.when(lane.active().has_all(cluster));
        vec![
            butterfly.claim(0, "butterfly"),
            total.claim(1, "clustered reduce"),
        ]
    }
}
