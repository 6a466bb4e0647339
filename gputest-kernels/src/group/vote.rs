//! `GROUP_VOTE` and `GROUP_JOINT_VOTE`: any, all and none.

use gputest_runtime::prelude::*;

use super::config::{Group, in_group, joint_lengths, sweep};
use crate::group_library::JOINT_VOTE_WGSL;
use crate::rig::{Claim, Family, Lane, Plan, Trial, Type, Value, Variant, Votes, variants};

#[gputest(
    name("GROUP_VOTE"),
    cases(variants(&GroupVote, Type::for_emulations(), true)),
    requires_with(|variant| variant.requirements(&GroupVote)),
)]
fn vote(gpu: &Gpu, variant: Variant) {
    variant.run(gpu, &GroupVote);
}

#[gputest(
    name("GROUP_JOINT_VOTE"),
    cases(variants(&JointVote, Type::for_emulations(), true)),
    requires_with(|variant| variant.requirements(&JointVote)),
)]
fn joint_vote(gpu: &Gpu, variant: Variant) {
    variant.run(gpu, &JointVote);
}

fn kernel(function: &str) -> String {
    in_group(include_str!("vote.wgsl"), function) + JOINT_VOTE_WGSL
}

/// The three answers, where `ayes` of `voters` hold.
fn answers(lane: &Lane<'_>, group: &Group, ayes: usize, voters: usize) -> Vec<Claim> {
    let answer = |flag| lane.flag(flag).when(group.whole);
    vec![
        answer(ayes > 0).claim(0, "any"),
        answer(ayes == voters).claim(1, "all"),
        answer(ayes == 0).claim(2, "none"),
    ]
}

/// The members vote on their own values.
pub struct GroupVote;

impl Family for GroupVote {
    fn accepts(&self, of: Type) -> bool {
        of.components == 1
    }

    fn slots(&self) -> usize {
        3
    }

    fn wgsl(&self, _: Type) -> String {
        kernel("vote")
    }

    fn plan(&self, plan: &mut Plan) {
        sweep(plan, &Votes::ALL.repeat(3), |plan, config, votes| Trial {
            values: plan.votes(votes),
            ..config.trial(&votes.label())
        });
    }

    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim> {
        let group = Group::of(lane);
        answers(
            lane,
            &group,
            lane.holding(group.members).count(),
            group.members.count(),
        )
    }
}

/// The members vote on an array.
pub struct JointVote;

impl Family for JointVote {
    fn accepts(&self, of: Type) -> bool {
        GroupVote.accepts(of)
    }

    fn slots(&self) -> usize {
        GroupVote.slots()
    }

    fn wgsl(&self, _: Type) -> String {
        kernel("joint_vote")
    }

    fn plan(&self, plan: &mut Plan) {
        let arrays = joint_lengths(plan).map(|length| Votes::ALL.map(|votes| (length, votes)));
        sweep(
            plan,
            arrays.as_flattened(),
            |plan, config, (length, votes)| {
                let (of, mut trial) = (
                    plan.of,
                    config.trial(&format!("{} of {length}", votes.label())),
                );
                trial.args[1] = length;
                trial.uniforms =
                    of.by_component(length, || votes.column(of.scalar, length, &mut plan.rng));
                // Past the end lies the vote that would overturn the result.
                trial
                    .uniforms
                    .push(of.number(matches!(votes, Votes::None).into()));
                Trial {
                    values: plan.distinct(),
                    ..trial
                }
            },
        );
    }

    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim> {
        let array = &lane.trial().uniforms[..lane.trial().args[1]];
        let ayes = array
            .iter()
            .filter(|&&value| value != Value::default())
            .count();
        answers(lane, &Group::of(lane), ayes, array.len())
    }
}
