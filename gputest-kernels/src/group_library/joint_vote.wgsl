// A group votes on one array. The including shader defines:
//   fn joint_predicate(at: u32) -> bool       also called with 0 by members that have no element

// Internal.
fn _joint_finds(group: Group, count: u32, wanted: bool) -> bool {
    var found = false;
    let rounds = _group_rounds(group, count);
    for (var round = 0u; round < rounds; round++) {
        let at = round * group.size + group.rank;
        found |= (at < count) & (joint_predicate(select(0u, at, at < count)) == wanted);
    }
    return group_any(group, found);
}

fn joint_any(group: Group, count: u32) -> bool {
    return _joint_finds(group, count, true);
}

fn joint_all(group: Group, count: u32) -> bool {
    return !_joint_finds(group, count, false);
}

fn joint_none(group: Group, count: u32) -> bool {
    return !_joint_finds(group, count, true);
}
