//! Faults in the group library, which the `GROUP_*` families must catch.

use gputest_kernels::__private::subgroup_runner::{FoldOp, Memory};
use gputest_kernels::__private::*;
use gputest_kernels::group;
use gputest_runtime::Warning;
use gputest_runtime::prelude::*;

use crate::plant::catches;
use crate::subgroup_fault::{Fault, Planted, Subject, cases, fault, reported_full, subject};

#[gputest(
    name("PLANTED_GROUP"),
    cases(cases(&subjects())),
    requires_with(|planted| planted.requirements(&subjects())),
)]
fn groups(gpu: &Gpu, planted: &Planted) {
    planted.run(gpu, &subjects());
}

/// A tangle has the lanes that did not take the branch.
fn inactive_counted() -> Fault {
    fault(
        "inactive_counted",
        "ballot_group(lane, condition).members",
        "subgroupBallot(true)",
        "tangle group",
    )
}

/// The last fixed-size group has the lanes that a partial subgroup lacks.
fn partial_as_full() -> Fault {
    fault("partial_as_full", "block & present", "block", "groups of")
}

/// The library counts lanes where it should count members.
fn lanes_for_ranks() -> Fault {
    fault(
        "wrong_lane",
        "lanes_nth(group.members, rank)",
        "rank",
        "ballot groups",
    )
}

/// A sum starts from 1 where it has no initial value.
fn wrong_identity() -> Fault {
    fault(
        "wrong_identity",
        "-> T { return T(); }",
        "-> T { return T(1); }",
        "without init",
    )
}

/// The initial value is left out of the result.
fn init_dropped() -> Fault {
    fault(
        "init_dropped",
        "fold_combine(init, total)",
        "total",
        "with init",
    )
}

#[rustfmt::skip]
fn subjects() -> Vec<Subject> {
    let add = |form| move |_: &Gpu| GroupFold(form, FoldOp::Add);
    vec![
        subject("reduce", "u32", add(FoldForm::Reduce), [
            init_dropped(), lanes_for_ranks(), wrong_identity(), inactive_counted(),
            fault("partial_as_full", "fold_reduce(group, x, init())", "SAME + lanes_count(ABSENT)", "(reduce"),
            fault("last_step_missing", "reach < together", "2u * reach < together", "(reduce"),
        ]),
        subject("scan", "u32", add(FoldForm::Scan), [
            init_dropped(), lanes_for_ranks(), wrong_identity(), inactive_counted(), reported_full(),
            fault("inclusive_for_exclusive", "put(1u, fold_exclusive", "put(1u, fold_inclusive", "with lane 0 counted"),
        ]),
        subject("joint_reduce", "u32", add(FoldForm::JointReduce), [
            init_dropped(), lanes_for_ranks(), wrong_identity(), inactive_counted(), partial_as_full(),
            fault("lost_tail", " + u32(count % group.size != 0u)", "", "(total"),
            fault("past_the_end", "at < count)), at < count)", "at <= count)), at <= count)", "(total"),
        ]),
        subject("joint_scan", "u32", add(FoldForm::JointScan), [
            lanes_for_ranks(), wrong_identity(), inactive_counted(), partial_as_full(),
            fault("inclusive_for_exclusive", "select(before, through, inclusive)", "through", "(exclusive scan"),
            fault("carry_dropped", "before = through;", "", "inclusive scan"),
            fault("past_the_end", "min(start + share, count)", "min(start + share, count + 1u)", "(past the end"),
        ]),
        subject("ids", "u32x4", |_| GroupKind::Ballot, [
            fault("wrong_lane", "lanes_rank(members, lane)", "lane", "local id"),
            fault("inclusive_for_exclusive", "lanes_rank(members, lane)", "lanes_rank(members, lane + 1u)", "local id"),
            fault("sides_swapped", "u32(predicate), 2u", "u32(!predicate), 2u", "(group id"),
            fault("absent_lanes_fail", "subgroupBallot(!predicate)", "lanes_below(width) & ~holds", "members"),
            fault("leader_is_lane_0", "return group.rank == 0u", "return group.lane == 0u", "(leader"),
        ]),
        subject("ids", "u32x4", |_| GroupKind::FixedSize, [
            partial_as_full(),
            fault("count_rounded_down", "lanes_count(present) + size - 1u", "lanes_count(present)", "(group range"),
        ]),
        subject("ids", "u32x4", |_| GroupKind::Tangle, [inactive_counted()]),
        subject("ids", "u32x4", |_| GroupKind::Opportunistic, [
            fault("stale_members", "_group_of(subgroupBallot(true)", "_group_of(present", "members"),
        ]),
        subject("barrier", "i32", |_| GroupBarrier(Memory::Local), [
            lanes_for_ranks(), inactive_counted(), partial_as_full(),
            fault("never_written", "        post(x);", "", "(exchange"),
        ]),
        subject("shuffle", "u32", |_| Move::Broadcast, [lanes_for_ranks(), inactive_counted()]),
        subject("shuffle", "u32", |_| Move::Select, [partial_as_full()]),
        subject("shuffle", "u32", |_| Move::ShiftLeft, [
            fault("right_for_left", "group.rank + min(", "group.rank - min(", "from a member"),
            fault("delta_wraps", "+ min(delta, group.size)", "+ delta", "(from outside the group"),
        ]),
        subject("shuffle", "u32", |_| Move::Permute, [
            fault("mask_wraps", "group.rank ^ mask", "group.rank ^ (mask % 127u)", "(from outside the group"),
        ]),
        subject("vote", "u32", |_| GroupVote, [
            fault("wrong_lane", "subgroupBallot(predicate) & group.members", "subgroupBallot(predicate)", "any"),
            fault("inactive_counted", "!group_any(group, !predicate)", "SAME & all(subgroupBallot(true) == present)", "(all"),
            fault("partial_as_full", "!group_any(group, !predicate)", "SAME & !lanes_any(ABSENT)", "(all"),
            fault("not_all_for_none", "!group_any(group, predicate)", "!group_all(group, predicate)", "(none"),
        ]),
        subject("joint_vote", "u32", |_| JointVote, [
            inactive_counted(), partial_as_full(),
            fault("wrong_lane", "round * group.size + group.rank", "round * group.size + group.lane", "any"),
            fault("wrong_identity", "var found = false", "var found = count == 0u", "of 0"),
            fault("past_the_end", "(at < count) & (joint_predicate(select(0u, at, at < count))", "(at <= count) & (joint_predicate(min(at, count))", "any"),
        ]),
    ]
}

/// The library as a user includes it: in a shader of their own, and with a second operator.
#[gputest(name("PLANTED_GROUP_LIBRARY"), requires(SUBGROUP), category("smoke"))]
fn library(gpu: &Gpu) {
    gpu.waive(
        Warning::WeakCheck,
        "every invocation gets the same joint results",
    );
    let folds = [group::FOLD_WGSL, group::JOINT_FOLD_WGSL].concat();
    let maxima = folds.replace("fold_", "most_");
    let user = include_str!("group_library.wgsl");
    let wgsl = [user, group::WGSL, group::JOINT_VOTE_WGSL, &folds, &maxima].concat();
    let fault = (
        "most_combine(earlier, total)",
        "fold_combine(earlier, total)",
    );
    catches(gpu, &wgsl, fault, check_library);
}

fn check_library(gpu: &Gpu, wgsl: &str) {
    const INVOCATIONS: usize = 70;
    let data = gpu.random::<i32>(100, -1000.0..1000.0);
    let answers = gpu.output::<[i32; 4]>(INVOCATIONS);
    gpu.kernel(wgsl)
        .bind(&data)
        .bind(&answers)
        .dispatch([1, 1, 1]);

    let values = data.host();
    let sum = values.iter().sum();
    let maximum = values.iter().copied().fold(i32::MIN, i32::max);
    let any_negative = values.iter().any(|&value| value < 0);
    let all_negative = values.iter().all(|&value| value < 0);
    let expected = [sum, maximum, any_negative.into(), all_negative.into()];
    answers.assert_eq([expected; INVOCATIONS]);
}
