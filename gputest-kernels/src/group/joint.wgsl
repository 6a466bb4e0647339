// A group works through one array. Beside what the fold functions need, the including shader defines:
//   fn fold_load(at: u32) -> fold_value       also called with 0 by members that have no element
//   fn fold_store(at: u32, value: fold_value)

fn fold_element(at: u32, count: u32) -> fold_value {
    return select(fold_identity(), fold_load(select(0u, at, at < count)), at < count);
}

// Needs `fold_combine` to be commutative too.
fn fold_joint_reduce(group: Group, count: u32, init: fold_value) -> fold_value {
    var total = fold_identity();
    let rounds = group_rounds(group, count);
    for (var round = 0u; round < rounds; round++) {
        total = fold_combine(total, fold_element(round * group.size + group.rank, count));
    }
    return fold_reduce(group, total, init);
}

// Stores a result for each element, and returns the total.
fn fold_joint_scan(group: Group, count: u32, init: fold_value, inclusive: bool) -> fold_value {
    var carry = init;
    let rounds = group_rounds(group, count);
    for (var round = 0u; round < rounds; round++) {
        let at = round * group.size + group.rank;
        let element = fold_element(at, count);
        let before = fold_exclusive_scan(group, element, carry);
        let through = fold_combine(before, element);
        carry = subgroupShuffle(through, lanes_highest(group.members));
        if at < count {
            fold_store(at, select(before, through, inclusive));
        }
    }
    return carry;
}
