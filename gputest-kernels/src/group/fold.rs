//! `GROUP_REDUCE`, `GROUP_SCAN` and their joint forms, with and without an initial value.

use gputest_runtime::prelude::*;
use strum::IntoEnumIterator;

use super::config::{Group, GroupConfig, in_group, joint_lengths};
use crate::group_library::JOINT_FOLD_WGSL;
use crate::param::word;
use crate::subgroup_runner::{
    Claim, Family, FoldOp, Lane, LaneType, Lanes, Trial, TrialPlan, Value, Variant, Want, variants,
};

/// The longest array that is scanned. It is short, since each element needs a slot in every
/// invocation.
const LONGEST_SCAN: usize = 35;

/// The lengths of the arrays that are scanned. SYCL's are 2 and 5.
const SCAN_LENGTHS: [usize; 4] = [0, 2, 5, LONGEST_SCAN];

fn cases(family: &dyn Family, op: FoldOp) -> Vec<Case<Variant>> {
    variants(family, LaneType::for_emulations(), op == FoldOp::Add)
}

#[gputest(
    name("GROUP_REDUCE"),
    op = FoldOp::iter(),
    cases(cases(&GroupFold(FoldForm::Reduce, op), op)),
    requires_with(|op, variant| variant.requirements(&GroupFold(FoldForm::Reduce, op))),
)]
fn reduce(gpu: &Gpu, op: FoldOp, variant: Variant) {
    variant.run(gpu, &GroupFold(FoldForm::Reduce, op));
}

#[gputest(
    name("GROUP_SCAN"),
    op = FoldOp::iter(),
    cases(cases(&GroupFold(FoldForm::Scan, op), op)),
    requires_with(|op, variant| variant.requirements(&GroupFold(FoldForm::Scan, op))),
)]
fn scan(gpu: &Gpu, op: FoldOp, variant: Variant) {
    variant.run(gpu, &GroupFold(FoldForm::Scan, op));
}

#[gputest(
    name("GROUP_JOINT_REDUCE"),
    op = FoldOp::iter(),
    cases(cases(&GroupFold(FoldForm::JointReduce, op), op)),
    requires_with(|op, variant| variant.requirements(&GroupFold(FoldForm::JointReduce, op))),
)]
fn joint_reduce(gpu: &Gpu, op: FoldOp, variant: Variant) {
    variant.run(gpu, &GroupFold(FoldForm::JointReduce, op));
}

#[gputest(
    name("GROUP_JOINT_SCAN"),
    op = FoldOp::iter(),
    cases(cases(&GroupFold(FoldForm::JointScan, op), op)),
    requires_with(|op, variant| variant.requirements(&GroupFold(FoldForm::JointScan, op))),
)]
fn joint_scan(gpu: &Gpu, op: FoldOp, variant: Variant) {
    variant.run(gpu, &GroupFold(FoldForm::JointScan, op));
}

/// What is folded, and which results are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
pub enum FoldForm {
    /// The members' values are folded to one result.
    Reduce,
    /// The members' values are folded to a result for each.
    Scan,
    /// An array is folded to one result.
    JointReduce,
    /// An array is folded to a result for each element.
    JointScan,
}

/// What tells the trials of one configuration apart.
#[derive(Clone, Copy)]
struct FoldOptions {
    /// The length of the array, which only the joint forms have.
    length: usize,
    has_init: bool,
    /// Whether a joint scan counts each element in its own result.
    inclusive: bool,
}

/// A fold of the library over each group.
pub struct GroupFold(pub FoldForm, pub FoldOp);

impl GroupFold {
    /// The options that each configuration is tried with.
    fn all_options(&self, plan: &TrialPlan) -> Vec<FoldOptions> {
        let lengths = match self.0 {
            // These have no array, so the four differ only in the values that are drawn.
            FoldForm::Reduce | FoldForm::Scan => vec![0; 4],
            FoldForm::JointReduce => joint_lengths(plan).to_vec(),
            FoldForm::JointScan => SCAN_LENGTHS.to_vec(),
        };
        let mut all = Vec::new();
        for length in lengths {
            for has_init in [false, true] {
                let options = FoldOptions {
                    length,
                    has_init,
                    inclusive: false,
                };
                all.push(options);
                if self.0 == FoldForm::JointScan {
                    all.push(FoldOptions {
                        inclusive: true,
                        ..options
                    });
                }
            }
        }
        all
    }

    /// Makes one trial. Its `uniforms` are the initial value, the array, and an element past its
    /// end. Its `expected` are the results after none of the array, one element, and so on.
    fn trial(&self, plan: &mut TrialPlan, config: GroupConfig, options: FoldOptions) -> Trial {
        let Self(form, op) = *self;
        let FoldOptions {
            length,
            has_init,
            inclusive,
        } = options;
        let value_type = plan.value_type;

        let init_label = if has_init {
            "with init"
        } else {
            "without init"
        };
        let detail = match form {
            FoldForm::Reduce | FoldForm::Scan => init_label.to_owned(),
            FoldForm::JointReduce | FoldForm::JointScan => {
                format!("{init_label}, {length} elements")
            }
        };
        let mut trial = config.trial(&detail);
        trial.args[1] = length;
        trial.args[2] = usize::from(has_init);

        // An initial value is there even when unused, so that the array always starts at 1.
        trial.uniforms = vec![op.init(value_type, &mut plan.rng)];
        let elements = op.operands(value_type, length + 1, &mut plan.rng);
        trial.expected = op.prefixes(value_type, initial_value(&trial), &elements[..length]);
        trial.uniforms.extend(elements);
        // The shared arguments are all taken, so each lane gets this one as its own.
        trial.own_args = plan.by_subgroup(|count, _| vec![usize::from(inclusive); count]);
        trial.values = plan.operands(op);
        trial
    }
}

fn initial_value(trial: &Trial) -> Option<Value> {
    let has_init = trial.args[2] == 1;
    if has_init {
        Some(trial.uniforms[0])
    } else {
        None
    }
}

/// The claims on the array that a joint scan wrote, which lies in the slots of the group's leader.
fn scanned_array_claims(leader: &Lane<'_>) -> Vec<Claim> {
    let trial = leader.trial();
    let length = trial.args[1];
    let inclusive = leader.own_arg() == 1;
    let name = if inclusive {
        "inclusive scan"
    } else {
        "exclusive scan"
    };
    let mut claims = Vec::new();
    for index in 0..length {
        let counted = if inclusive { index + 1 } else { index };
        // Slot 0 has the total.
        claims.push(Want::Value(trial.expected[counted]).claim(1 + index, name));
    }
    // The kernel puts the lane's input past the end, where the scan must not write.
    claims.push(Want::Input(leader.id).claim(1 + length, "past the end"));
    claims
}

impl Family for GroupFold {
    fn accepts(&self, value_type: LaneType) -> bool {
        self.1.accepts(value_type)
    }

    fn slots(&self) -> usize {
        if self.0 == FoldForm::JointScan {
            // The total and the element past the end have a slot each.
            LONGEST_SCAN + 2
        } else {
            2
        }
    }

    fn wgsl(&self, value_type: LaneType) -> String {
        let Self(form, op) = *self;
        let kernel = in_group(include_str!("fold.wgsl"), &word(&form));
        kernel + &op.wgsl(value_type) + JOINT_FOLD_WGSL
    }

    fn plan(&self, plan: &mut TrialPlan) {
        let all_options = self.all_options(plan);
        for config in GroupConfig::all(plan.lanes()) {
            for &options in &all_options {
                let trial = self.trial(plan, config, options);
                plan.trials.push(trial);
            }
        }
    }

    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim> {
        let Self(form, op) = *self;
        let group = Group::of(lane);
        let trial = lane.trial();
        let fold_of = |lanes| Want::Fold(op, group.members & lanes, initial_value(trial));
        let mut claims = match form {
            FoldForm::Reduce => vec![fold_of(Lanes::ALL).claim(0, "reduce")],
            FoldForm::Scan => vec![
                fold_of(Lanes::below(lane.id + 1)).claim(0, "inclusive scan"),
                fold_of(Lanes::below(lane.id)).claim(1, "exclusive scan"),
            ],
            FoldForm::JointReduce | FoldForm::JointScan => {
                let length = trial.args[1];
                vec![Want::Value(trial.expected[length]).claim(0, "total")]
            }
        };
        if form == FoldForm::JointScan && group.rank == 0 {
            claims.extend(scanned_array_claims(lane));
        }
        // WGSL lets a device split a tangle, and then no result is defined.
        for claim in &mut claims {
            claim.want = claim.want.when(group.is_whole);
        }
        claims
    }
}
