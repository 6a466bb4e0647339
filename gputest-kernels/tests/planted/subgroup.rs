//! Faults in the kernels of the `SUBGROUP_*` families.

use gputest_kernels::__private::subgroup_runner::{FoldOp, Memory};
use gputest_kernels::__private::*;
use gputest_runtime::prelude::*;

use crate::subgroup_fault::{Fault, Planted, Subject, cases, fault, reported_full, subject};

#[gputest(
    name("PLANTED_SUBGROUP"),
    cases(cases(&subjects())),
    requires_with(|planted| planted.requirements(&subjects())),
)]
fn subgroup(gpu: &Gpu, planted: &Planted) {
    planted.run(gpu, &subjects());
}

fn subjects() -> Vec<Subject> {
    let mut subjects = folds();
    subjects.extend(moves());
    subjects.extend(votes());
    subjects.extend(ids());
    subjects.extend(flow());
    subjects
}

/// The operation runs after the branch, so that the lanes which skipped it take part.
fn inactive_counted(words: &'static str) -> Fault {
    fault(
        "inactive_counted",
        "report_active(); operation(); }",
        "report_active(); } operation();",
        words,
    )
}

#[rustfmt::skip]
fn folds() -> Vec<Subject> {
    vec![
        subject("reduce", "u32", |_| Reduce(FoldOp::Add), [
            inactive_counted("wrong results (reduce"),
            fault("wrong_lane", "subgroupAdd(value)", "subgroupAdd(select(value, 0u, lane == 2u))", "without lane 2"),
            fault("scan_for_reduce", "subgroupAdd(", "subgroupInclusiveAdd(", "wrong results (reduce"),
            fault("partial_as_full", "subgroupAdd(value)", "SAME + lanes_count(ABSENT)", "wrong results (reduce"),
        ]),
        subject("reduce", "i32", |_| Reduce(FoldOp::Max), [
            fault("wrong_identity", "subgroupMax(value)", "max(SAME, 0)", "found:       0\n"),
            fault("unsigned_order", "subgroupMax(value)", "i32(subgroupMax(u32(value)))", "wrong results (reduce"),
        ]),
        subject("reduce", "f32x3", |_| Reduce(FoldOp::Add), [
            fault("last_component", "subgroupAdd(value)", "T(SAME.xy, value.z)", "wrong results (reduce"),
            fault("rounded_terms", "subgroupAdd(value)", "subgroupAdd(round(value))", "wrong results (reduce"),
        ]),
        subject("reduce", "i32", |_| Reduce(FoldOp::LogicalAnd), [
            fault("bitwise_for_logical", "subgroupAll(holds(value))", "holds(subgroupAnd(value))", "wrong results (reduce"),
        ]),
        subject("scan", "u32", |_| Scan(FoldOp::Add), [
            fault("inclusive_for_exclusive", "subgroupExclusiveAdd(value)", "subgroupInclusiveAdd(value)", "with lane 0 counted"),
            fault("exclusive_for_inclusive", "subgroupInclusiveAdd(value)", "subgroupExclusiveAdd(value)", "without lane 0"),
            fault("wrong_lane", "builtin_inclusive(x)", "subgroupShuffleXor(SAME, 1u)", "with lane 1 counted"),
            inactive_counted("with inactive lane"),
            reported_full(),
        ]),
        subject("scan", "f32", |_| Scan(FoldOp::Mul), [
            fault("wrong_identity", "subgroupExclusiveMul(value)", "SAME * f32(lane != subgroupMin(lane))", "(exclusive scan"),
        ]),
        subject("scan", "i32", |_| Scan(FoldOp::Min), [
            fault("wrong_emulated_identity", "S(2147483647)", "S(2147483646)", "(exclusive scan"),
        ]),
        subject("clustered_reduce", "u32", |_| ClusteredReduce(FoldOp::Add), [
            fault("wrong_lane", "subgroupShuffleXor(total, bit)", "subgroupShuffleXor(total, 1u)", "(butterfly"),
            fault("unaligned_cluster", "lane - lane % size", "lane", "(clustered reduce"),
            fault("wrong_identity", "-> T { return T(); }", "-> T { return T(1); }", "(butterfly"),
            fault("partial_as_full", "put(1u, fold_reduce(", "put(1u, lanes_count(ABSENT) + fold_reduce(", "(clustered reduce"),
            inactive_counted("(clustered reduce"),
        ]),
    ]
}

#[rustfmt::skip]
fn moves() -> Vec<Subject> {
    vec![
        subject("broadcast", "u32", |_| Broadcast::Constant, [
            fault("wrong_lane", "subgroupBroadcast(x, 2u)", "subgroupBroadcastFirst(x)", "which is the value of lane 0"),
            fault("other_subgroup", "subgroupBroadcast(x, 0u)", "values[invocation - index]", "of subgroup 0"),
            reported_full(),
        ]),
        subject("broadcast", "f32", |_| Broadcast::First, [inactive_counted("the value of inactive lane 0")]),
        subject("broadcast", "u32", |_| Broadcast::TwoBranches, [
            fault("own_value", "put(2u, subgroupBroadcastFirst(x))", "put(2u, x)", "(broadcast first"),
        ]),
        subject("shuffle", "u32", |_| Shuffle::Index, [
            fault("wrong_lane", "subgroupShuffle(x, own)", "subgroupShuffle(x, own ^ 1u)", "which is the value of lane"),
            fault("uniform_source", "subgroupShuffle(x, own)", "subgroupShuffle(x, subgroupBroadcastFirst(own))", "(shuffle"),
            reported_full(),
        ]),
        subject("shuffle", "f32x2", |_| Shuffle::Up, [
            fault("down_for_up", "subgroupShuffleUp(", "subgroupShuffleDown(", "(shuffle"),
            fault("lost_bit", "subgroupShuffleUp(x,", "subgroupShuffleUp(bitcast<T>(bitcast<vec2u>(x) | vec2(0u, 1u)),", "(shuffle"),
        ]),
        subject("shuffle", "u32", |_| Shuffle::Xor, [
            fault("top_bit_ignored", "Xor(x, trial.args.x)", "Xor(x, trial.args.x % (width / 2u))", "which is the value of lane 0"),
        ]),
        subject("rotate", "u32", |_| Rotate::Clustered, [
            fault("wrong_lane", "(lane + trial.args.x) % size", "(lane - trial.args.x) % size", "which is the value of lane 3"),
            fault("first_cluster", "(lane & ~(size - 1u)) + ", "", "which is the value of lane 0"),
            reported_full(),
        ]),
        subject("rotate", "u32", |_| Rotate::Whole, [
            fault("no_wrap", "(lane + trial.args.x) % width", "min(lane + trial.args.x, width - 1u)", "(rotate"),
        ]),
        subject("quad", "u32", |_| Quad::Swap, [
            fault("wrong_lane", "quadSwapY(x)", "quadSwapDiagonal(x)", "which is the value of lane 3"),
            reported_full(),
        ]),
        subject("quad", "u32", |_| Quad::Broadcast, [
            fault("wrong_source", "quadBroadcast(x, 3u)", "quadBroadcast(x, 2u)", "which is the value of lane 2"),
        ]),
    ]
}

#[rustfmt::skip]
fn votes() -> Vec<Subject> {
    vec![
        subject("vote", "i32", |_| Vote::Any, [
            inactive_counted("(any"),
            fault("wrong_lane", "subgroupAny(holds(x))", "subgroupAny(holds(x) & (lane != 1u))", "(any"),
            fault("low_half_only", "subgroupAny(holds(x))", "subgroupAny(holds(x & 0xffff))", "(any"),
        ]),
        subject("vote", "i32", |_| Vote::All, [
            fault("partial_as_full", "subgroupAll(holds(x))", "SAME & !lanes_any(ABSENT)", "(all"),
            fault("wrong_identity", "subgroupAll(holds(x))", "all(subgroupBallot(holds(x)) == present)", "(all"),
        ]),
        subject("vote", "i32", |_| Vote::Elect, [
            fault("elects_lane_0", "lane == subgroupBroadcastFirst(lane)", "lane == 0u", "(elect"),
        ]),
        subject("vote", "f32x4", |_| Vote::AllEqual, [
            fault("last_component", "x == subgroupBroadcastFirst(x)", "x.xyz == subgroupBroadcastFirst(x).xyz", "(all equal"),
        ]),
        subject("ballot", "u32x4", |_| Ballot::Bits, [
            inactive_counted("(ballot"),
            fault("wrong_lane", "put(0u, subgroupBallot(holds(x)))", "put(0u, subgroupBallot(holds(subgroupShuffleXor(x, 1u))))", "(ballot"),
            fault("partial_as_full", "put(0u, subgroupBallot(", "put(0u, ABSENT | subgroupBallot(", "(ballot"),
            fault("top_word_set", "put(0u, subgroupBallot(", "put(0u, lanes_only(127u) | subgroupBallot(", "(ballot"),
        ]),
        subject("ballot", "u32x4", |_| Ballot::ExclusiveScan, [
            fault("inclusive_for_exclusive", "lanes & lanes_below(lane)", "lanes & lanes_below(lane + 1u)", "(of a ballot"),
        ]),
        subject("ballot", "u32x4", |_| Ballot::Masks, [
            fault("ge_for_gt", "~lanes_below(lane + 1u)", "~lanes_below(lane)", "(gt mask"),
        ]),
        subject("ballot", "u32x4", |_| Ballot::FindMsb, [
            fault("top_word_ignored", "max(each.z, each.w)", "each.z", "of data"),
        ]),
    ]
}

#[rustfmt::skip]
fn ids() -> Vec<Subject> {
    vec![
        subject("ids", "u32", |gpu| Ids::new(gpu, IdOp::Lanes), [
            fault("partial_as_full", "put_number(0u, lanes_count(present))", "put_number(0u, width)", "(lanes"),
            fault("wrong_lane", "lane = own_lane;", "lane = own_lane & ~1u;", "two invocations are lane 0"),
            fault("one_subgroup", "subgroupBroadcastFirst(index)", "0u", "has 135 lanes"),
            fault("varying_width", "width = ids.width;", "width = ids.width << (index % 2u);", "elsewhere"),
            fault("not_converged", "together = subgroupBallot(true)", "together = lanes_only(lane)", "control flow is uniform"),
        ]),
        subject("ids", "u32", |gpu| Ids::new(gpu, IdOp::Id), [
            fault("shared_id", "subgroup_id = id;", "subgroup_id = id & ~1u;", "no other subgroup has"),
            fault("id_of_dispatch", "subgroup_id = id;", "subgroup_id = id + ids.workgroup.x * 64u;", "below the number"),
            fault("id_of_lane", "subgroup_id = id;", "subgroup_id = id * u32(own_lane == 0u);", "that lane 0 has"),
        ]),
        subject("ids", "u32", |gpu| Ids::new(gpu, IdOp::Size), [
            fault("size_not_advertised", "put_number(0u, width)", "put_number(0u, 256u)", "adapter's sizes"),
        ]),
        subject("ids", "u32", |gpu| Ids::new(gpu, IdOp::Count), [
            fault("count_rounded_down", "= ids.subgroups;", "= ids.subgroups - 1u;", "(num_subgroups"),
        ]).in_shape([256, 1, 1]),
    ]
}

#[rustfmt::skip]
fn flow() -> Vec<Subject> {
    vec![
        subject("barrier", "i32", |_| Barrier(BarrierScope::Workgroup, Memory::Local), [
            fault("wrong_lane", "lanes - 1u - lane", "lane", "which is the value of lane 0"),
            fault("partial_as_full", "(lane + 1u) % lanes", "min((lane + 1u) % width, lanes - 1u)", "(second exchange"),
        ]),
        subject("barrier", "i32", |_| Barrier(BarrierScope::Workgroup, Memory::Global), [
            fault("stale_read", "post(first);", "", "(second exchange"),
            fault("lost_result", "put(0u, first);", "", "never written"),
        ]),
        subject("reconvergence", "u32x4", |_| Flow::If, [
            inactive_counted("(lanes inside"),
            fault("partial_as_full", "put(0u, subgroupBallot(true))", "put(0u, subgroupBallot(true) | ABSENT)", "(lanes inside"),
            fault("inactive_reported", "together = subgroupBallot(true)", "together = present", "that took the branch"),
        ]),
        subject("reconvergence", "u32x4", |_| Flow::IfElse, [
            fault("stays_apart", "put(1u, subgroupBallot(true))", "put(1u, results[invocation * SLOTS])", "(lanes after"),
        ]),
    ]
}
