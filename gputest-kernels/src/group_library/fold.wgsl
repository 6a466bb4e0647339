// Reductions and scans over a group, in order of rank, after `init`. The including shader defines:
//   alias fold_value = ..;
//   fn fold_combine(a: fold_value, b: fold_value) -> fold_value    associative
//   fn fold_identity() -> fold_value

fn fold_inclusive_scan(group: Group, value: fold_value, init: fold_value) -> fold_value {
    // Not the group's size: groups of different sizes would then part ways.
    let together = lanes_count(subgroupBallot(true));
    var total = value;
    for (var reach = 1u; reach < together; reach *= 2u) {
        let earlier = subgroupShuffle(total, group_lane_shift_right(group, reach));
        total = select(total, fold_combine(earlier, total), group.rank >= reach);
    }
    return fold_combine(init, total);
}

fn fold_exclusive_scan(group: Group, value: fold_value, init: fold_value) -> fold_value {
    let through = fold_inclusive_scan(group, value, init);
    return select(subgroupShuffle(through, group_lane_shift_right(group, 1u)), init, group.rank == 0u);
}

fn fold_reduce(group: Group, value: fold_value, init: fold_value) -> fold_value {
    return subgroupShuffle(fold_inclusive_scan(group, value, init), lanes_highest(group.members));
}
