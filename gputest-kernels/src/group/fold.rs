//! `GROUP_REDUCE`, `GROUP_SCAN` and their joint forms, with and without an initial value.

use gputest_runtime::prelude::*;

use super::config::{Config, Group, in_group, joint_lengths, sweep};
use crate::group_library::JOINT_FOLD_WGSL;
use crate::param::word;
use crate::rig::{
    Claim, Family, Lane, Lanes, Op, Plan, Trial, Type, Value, Variant, Want, variants,
};

/// Every element needs a slot in every invocation, so these arrays are short. SYCL's are 2 and 5.
const SCAN_LENGTHS: [usize; 4] = [0, 2, 5, 35];

fn cases(family: &dyn Family, op: Op) -> Vec<Case<Variant>> {
    variants(family, Type::for_emulations(), op == Op::Add)
}

#[gputest(
    name("GROUP_REDUCE"),
    op = Op::ALL,
    cases(cases(&GroupFold(Form::Reduce, op), op)),
    requires_with(|op, variant| variant.requirements(&GroupFold(Form::Reduce, op))),
)]
fn reduce(gpu: &Gpu, op: Op, variant: Variant) {
    variant.run(gpu, &GroupFold(Form::Reduce, op));
}

#[gputest(
    name("GROUP_SCAN"),
    op = Op::ALL,
    cases(cases(&GroupFold(Form::Scan, op), op)),
    requires_with(|op, variant| variant.requirements(&GroupFold(Form::Scan, op))),
)]
fn scan(gpu: &Gpu, op: Op, variant: Variant) {
    variant.run(gpu, &GroupFold(Form::Scan, op));
}

#[gputest(
    name("GROUP_JOINT_REDUCE"),
    op = Op::ALL,
    cases(cases(&GroupFold(Form::JointReduce, op), op)),
    requires_with(|op, variant| variant.requirements(&GroupFold(Form::JointReduce, op))),
)]
fn joint_reduce(gpu: &Gpu, op: Op, variant: Variant) {
    variant.run(gpu, &GroupFold(Form::JointReduce, op));
}

#[gputest(
    name("GROUP_JOINT_SCAN"),
    op = Op::ALL,
    cases(cases(&GroupFold(Form::JointScan, op), op)),
    requires_with(|op, variant| variant.requirements(&GroupFold(Form::JointScan, op))),
)]
fn joint_scan(gpu: &Gpu, op: Op, variant: Variant) {
    variant.run(gpu, &GroupFold(Form::JointScan, op));
}

/// What is folded, and which results are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
pub enum Form {
    /// The members' values, to one result.
    Reduce,
    /// The members' values, to a result for each.
    Scan,
    /// An array, to one result.
    JointReduce,
    /// An array, to a result for each element.
    JointScan,
}

/// A fold of the library over each group.
pub struct GroupFold(pub Form, pub Op);

impl GroupFold {
    /// `uniforms` is the initial value, the array, and an element past its end.
    /// `expected` is the result after none of the array, one element, and so on.
    fn trial(
        &self,
        plan: &mut Plan,
        config: Config,
        (length, has_init, inclusive): (usize, bool, bool),
    ) -> Trial {
        let Self(form, op) = *self;
        let mut detail = String::from(if has_init {
            "with init"
        } else {
            "without init"
        });
        if matches!(form, Form::JointReduce | Form::JointScan) {
            detail += &format!(", {length} elements");
        }
        let mut trial = config.trial(&detail);
        trial.args[1..].copy_from_slice(&[length, has_init.into()]);
        trial.uniforms = vec![op.init(plan.of, &mut plan.rng)];
        trial
            .uniforms
            .extend(op.operands(plan.of, length + 1, &mut plan.rng));
        let array = &trial.uniforms[1..=length];
        trial.expected = op.prefixes(plan.of, init(&trial), array);
        let own_args = plan.by_subgroup(|count, _| vec![inclusive.into(); count]);
        Trial {
            values: plan.operands(op),
            own_args,
            ..trial
        }
    }
}

fn init(trial: &Trial) -> Option<Value> {
    (trial.args[2] == 1).then(|| trial.uniforms[0])
}

impl Family for GroupFold {
    fn accepts(&self, of: Type) -> bool {
        self.1.accepts(of)
    }

    fn slots(&self) -> usize {
        if self.0 == Form::JointScan {
            SCAN_LENGTHS[3] + 2
        } else {
            2
        }
    }

    fn wgsl(&self, of: Type) -> String {
        in_group(include_str!("fold.wgsl"), &word(&self.0)) + &self.1.wgsl(of) + JOINT_FOLD_WGSL
    }

    fn plan(&self, plan: &mut Plan) {
        let (lengths, kinds): (Vec<_>, &[bool]) = match self.0 {
            // Nothing but new values in each of the four.
            Form::Reduce | Form::Scan => (vec![0; 4], &[false]),
            Form::JointReduce => (joint_lengths(plan).into(), &[false]),
            Form::JointScan => (SCAN_LENGTHS.into(), &[false, true]),
        };
        let mut items = Vec::new();
        for length in lengths {
            for has_init in [false, true] {
                items.extend(kinds.iter().map(|&inclusive| (length, has_init, inclusive)));
            }
        }
        sweep(plan, &items, |plan, config, item| {
            self.trial(plan, config, item)
        });
    }

    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim> {
        let (group, trial) = (Group::of(lane), lane.trial());
        let over = |lanes| Want::Fold(self.1, group.members & lanes, init(trial));
        let (length, after) = (trial.args[1], |elements: usize| {
            Want::Value(trial.expected[elements])
        });
        let mut claims = match self.0 {
            Form::Reduce => vec![over(Lanes::ALL).claim(0, "reduce")],
            Form::Scan => vec![
                over(Lanes::below(lane.id + 1)).claim(0, "inclusive scan"),
                over(Lanes::below(lane.id)).claim(1, "exclusive scan"),
            ],
            Form::JointReduce | Form::JointScan => vec![after(length).claim(0, "total")],
        };
        if self.0 == Form::JointScan && group.rank == 0 {
            let inclusive = lane.own_arg();
            let name = ["exclusive scan", "inclusive scan"][inclusive];
            claims.extend((0..length).map(|at| after(at + inclusive).claim(1 + at, name)));
            claims.push(Want::Input(lane.id).claim(1 + length, "past the end"));
        }
        claims
            .into_iter()
            .map(|claim| Claim {
                want: claim.want.when(group.whole),
                ..claim
            })
            .collect()
    }
}
