// A group works through one array. Beside what the fold functions need, the including shader defines:
//   fn fold_load(at: u32) -> fold_value       also called with 0 by members that have no element
//   fn fold_store(at: u32, value: fold_value)

// Internal.
fn _fold_element(at: u32, count: u32) -> fold_value {
    return select(fold_identity(), fold_load(select(0u, at, at < count)), at < count);
}

// Needs `fold_combine` to be commutative too.
fn fold_joint_reduce(group: Group, count: u32, init: fold_value) -> fold_value {
    var total = fold_identity();
    let rounds = _group_rounds(group, count);
    for (var round = 0u; round < rounds; round++) {
        total = fold_combine(total, _fold_element(round * group.size + group.rank, count));
    }
    return fold_reduce(group, total, init);
}

// Stores a result for each element, and returns the total. Each member takes a run of elements, so
// that the stores, where members part ways, come after the last exchange.
fn fold_joint_scan(group: Group, count: u32, init: fold_value, inclusive: bool) -> fold_value {
    let share = (count + group.size - 1u) / group.size;
    let start = group.rank * share;
    let end = min(start + share, count);
    var own_total = fold_identity();
    let rounds = _group_rounds(group, count);
    for (var round = 0u; round < rounds; round++) {
        own_total = fold_combine(own_total, _fold_element(start + round, end));
    }
    var before = fold_exclusive_scan(group, own_total, init);
    let total = subgroupShuffle(fold_combine(before, own_total), lanes_highest(group.members));
    for (var at = start; at < end; at++) {
        let through = fold_combine(before, fold_load(at));
        fold_store(at, select(before, through, inclusive));
        before = through;
    }
    return total;
}
