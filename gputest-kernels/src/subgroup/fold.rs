//! `SUBGROUP_REDUCE`, `SUBGROUP_SCAN` and `SUBGROUP_CLUSTERED_REDUCE`.

use gputest_runtime::prelude::*;

use crate::rig::{
    self, Claim, Family, Lane, Lanes, Op, Plan, Trial, Type, Variant, Want, variants,
};

/// How many sets of inputs each mask gets.
const DRAWS: usize = 3;

#[gputest(
    name("SUBGROUP_REDUCE"),
    op = Op::ALL,
    cases(variants(&Reduce(op), Type::for_builtins(), matches!(op, Op::Add | Op::Max))),
    requires_with(|op, variant| variant.requirements(&Reduce(op))),
)]
fn reduce(gpu: &Gpu, op: Op, variant: Variant) {
    variant.run(gpu, &Reduce(op));
}

#[gputest(
    name("SUBGROUP_SCAN"),
    op = Op::ALL,
    cases(variants(&Scan(op), Scan(op).types(), matches!(op, Op::Add | Op::Min))),
    requires_with(|op, variant| variant.requirements(&Scan(op))),
)]
fn scan(gpu: &Gpu, op: Op, variant: Variant) {
    variant.run(gpu, &Scan(op));
}

#[gputest(
    name("SUBGROUP_CLUSTERED_REDUCE"),
    op = Op::ALL,
    cases(variants(&ClusteredReduce(op), Type::for_emulations(), op == Op::Add)),
    requires_with(|op, variant| variant.requirements(&ClusteredReduce(op))),
)]
fn clustered_reduce(gpu: &Gpu, op: Op, variant: Variant) {
    variant.run(gpu, &ClusteredReduce(op));
}

/// The kernel called `function`, with the three functions that depend on the operator.
fn kernel(function: &str, op: Op, of: Type) -> String {
    let library = |name| format!("fold_{name}(opportunistic_group(lane), value, fold_identity())");
    let reduce = match op {
        Op::LogicalAnd => "T(subgroupAll(holds(value)))".into(),
        Op::LogicalOr => "T(subgroupAny(holds(value)))".into(),
        Op::LogicalXor => "T(lanes_count(subgroupBallot(holds(value))) % 2u)".into(),
        // naga has no bitwise builtins for 16 bits.
        Op::And | Op::Or | Op::Xor if of.scalar.bits() == 16 => library("reduce"),
        _ => format!("subgroup{op:?}(value)"),
    };
    let [inclusive, exclusive] = match Scan(op).is_builtin() {
        true => ["Inclusive", "Exclusive"].map(|kind| format!("subgroup{kind}{op:?}(value)")),
        false => ["inclusive_scan", "exclusive_scan"].map(library),
    };
    let builtins = [
        ("reduce", reduce),
        ("inclusive", inclusive),
        ("exclusive", exclusive),
    ]
    .map(|(name, body)| format!("fn builtin_{name}(value: T) -> T {{ return {body}; }}\n"));
    rig::in_branch(include_str!("fold.wgsl"), function) + &builtins.concat() + &op.wgsl(of)
}

fn plan_draws(plan: &mut Plan, op: Op) {
    for (enter, _) in plan.masks_with(0..DRAWS) {
        let values = plan.operands(op);
        plan.trials.push(Trial {
            enter,
            values,
            ..Trial::default()
        });
    }
}

/// Every active lane gets the result for all of them.
pub struct Reduce(pub Op);

impl Family for Reduce {
    fn accepts(&self, of: Type) -> bool {
        self.0.accepts(of)
    }

    fn wgsl(&self, of: Type) -> String {
        kernel("reduce", self.0, of)
    }

    fn plan(&self, plan: &mut Plan) {
        plan_draws(plan, self.0);
    }

    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim> {
        vec![Want::Fold(self.0, lane.active(), None).claim(0, "reduce")]
    }
}

/// Every active lane gets the result for those up to itself, and for those below itself.
pub struct Scan(pub Op);

impl Scan {
    fn is_builtin(&self) -> bool {
        matches!(self.0, Op::Add | Op::Mul)
    }

    fn types(&self) -> Vec<Type> {
        if self.is_builtin() {
            Type::for_builtins()
        } else {
            Type::for_emulations()
        }
    }
}

impl Family for Scan {
    fn accepts(&self, of: Type) -> bool {
        self.0.accepts(of)
    }

    fn slots(&self) -> usize {
        2
    }

    fn wgsl(&self, of: Type) -> String {
        kernel("scan", self.0, of)
    }

    fn plan(&self, plan: &mut Plan) {
        plan_draws(plan, self.0);
    }

    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim> {
        let below = |end| Want::Fold(self.0, lane.active() & Lanes::below(end), None);
        vec![
            below(lane.id + 1).claim(0, "inclusive scan"),
            below(lane.id).claim(1, "exclusive scan"),
        ]
    }
}

/// Every active lane gets the result for those in its aligned block.
pub struct ClusteredReduce(pub Op);

impl Family for ClusteredReduce {
    fn accepts(&self, of: Type) -> bool {
        self.0.accepts(of)
    }

    fn slots(&self) -> usize {
        2
    }

    fn wgsl(&self, of: Type) -> String {
        kernel("clustered_reduce", self.0, of)
    }

    fn plan(&self, plan: &mut Plan) {
        for (enter, size) in plan.masks_with(plan.cluster_sizes()) {
            let (label, values) = (format!("clusters of {size}"), plan.operands(self.0));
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
        let cluster = Lanes::block(lane.id, lane.trial().args[0]);
        let total = Want::Fold(self.0, cluster & lane.active(), None);
        vec![
            total
                .when(lane.active().has_all(cluster))
                .claim(0, "butterfly"),
            total.claim(1, "clustered reduce"),
        ]
    }
}
