//! `GROUP_VOTE` and `GROUP_JOINT_VOTE`: any, all and none.

use gputest_runtime::prelude::*;
use strum::VariantArray;

use super::config::{Group, GroupConfig, in_group, joint_lengths};
use crate::group_library::JOINT_VOTE_WGSL;
use crate::subgroup_runner::{
    Claim, Family, Lane, LaneType, Trial, TrialPlan, Value, Variant, Votes, variants,
};

/// How many times each configuration gets each pattern of votes.
const DRAWS: usize = 3;

#[gputest(
    name("GROUP_VOTE"),
    cases(variants(&GroupVote, LaneType::for_emulations(), true)),
    requires_with(|variant| variant.requirements(&GroupVote)),
)]
fn vote(gpu: &Gpu, variant: Variant) {
    variant.run(gpu, &GroupVote);
}

#[gputest(
    name("GROUP_JOINT_VOTE"),
    cases(variants(&JointVote, LaneType::for_emulations(), true)),
    requires_with(|variant| variant.requirements(&JointVote)),
)]
fn joint_vote(gpu: &Gpu, variant: Variant) {
    variant.run(gpu, &JointVote);
}

fn kernel(function: &str) -> String {
    in_group(include_str!("vote.wgsl"), function) + JOINT_VOTE_WGSL
}

/// The claims on any, all and none, when `in_favour` of the `voters` vote true.
fn answers(lane: &Lane<'_>, group: &Group, in_favour: usize, voters: usize) -> Vec<Claim> {
    let answer = |flag| lane.flag(flag).when(group.is_whole);
    vec![
        answer(in_favour > 0).claim(0, "any"),
        answer(in_favour == voters).claim(1, "all"),
        answer(in_favour == 0).claim(2, "none"),
    ]
}

/// The members vote on their own values.
pub struct GroupVote;

impl Family for GroupVote {
    fn accepts(&self, value_type: LaneType) -> bool {
        value_type.components == 1
    }

    fn slots(&self) -> usize {
        3
    }

    fn wgsl(&self, _: LaneType) -> String {
        kernel("vote")
    }

    fn plan(&self, plan: &mut TrialPlan) {
        for config in GroupConfig::all(plan.lanes()) {
            for _ in 0..DRAWS {
                for &votes in Votes::VARIANTS {
                    let mut trial = config.trial(&votes.label());
                    trial.values = plan.votes(votes);
                    plan.trials.push(trial);
                }
            }
        }
    }

    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim> {
        let group = Group::of(lane);
        let in_favour = lane.holding(group.members).count();
        answers(lane, &group, in_favour, group.members.count())
    }
}

/// The members vote on an array.
pub struct JointVote;

impl JointVote {
    /// A trial whose uniforms are an array of `length` votes, and one more past its end.
    fn trial(plan: &mut TrialPlan, config: GroupConfig, length: usize, votes: Votes) -> Trial {
        let value_type = plan.value_type;
        let mut trial = config.trial(&format!("{} of {length}", votes.label()));
        trial.args[1] = length;
        trial.uniforms = value_type.by_component(length, || {
            votes.column(value_type.scalar, length, &mut plan.rng)
        });
        // Past the end lies the vote that would overturn the result.
        let past_the_end = usize::from(matches!(votes, Votes::None));
        trial.uniforms.push(value_type.number(past_the_end));
        trial.values = plan.distinct();
        trial
    }
}

impl Family for JointVote {
    fn accepts(&self, value_type: LaneType) -> bool {
        GroupVote.accepts(value_type)
    }

    fn slots(&self) -> usize {
        GroupVote.slots()
    }

    fn wgsl(&self, _: LaneType) -> String {
        kernel("joint_vote")
    }

    fn plan(&self, plan: &mut TrialPlan) {
        for config in GroupConfig::all(plan.lanes()) {
            for length in joint_lengths(plan) {
                for &votes in Votes::VARIANTS {
                    let trial = Self::trial(plan, config, length, votes);
                    plan.trials.push(trial);
                }
            }
        }
    }

    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim> {
        let trial = lane.trial();
        let length = trial.args[1];
        let array = &trial.uniforms[..length];
        let true_votes = array.iter().filter(|&&value| value != Value::default());
        answers(lane, &Group::of(lane), true_votes.count(), length)
    }
}
