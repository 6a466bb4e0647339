// Parts of a subgroup that act together. Every `lane` is the caller's `subgroup_invocation_id`.
// Nothing here branches, so lanes that call a function together stay together in it.

struct Group {
    members: vec4<u32>,
    lane: u32,
    // The caller's place among the members, in order of lane.
    rank: u32,
    size: u32,
    // Which of how many groups this is.
    id: u32,
    count: u32,
}

// Internal, like every name that starts with an underscore.
fn _group_of(members: vec4<u32>, lane: u32, id: u32, count: u32) -> Group {
    return Group(members, lane, lanes_rank(members, lane), lanes_count(members), id, count);
}

// The lanes whose `predicate` equals the caller's. The whole subgroup calls it.
fn ballot_group(lane: u32, predicate: bool) -> Group {
    let holds = subgroupBallot(predicate);
    let fails = subgroupBallot(!predicate);
    return _group_of(select(fails, holds, predicate), lane, u32(predicate), 2u);
}

// The caller's block of `size` lanes, of which the last may be short. The whole subgroup calls it.
fn fixed_size_group(lane: u32, size: u32) -> Group {
    let present = subgroupBallot(true);
    let id = lane / size;
    let block = lanes_below(id * size + size) & ~lanes_below(id * size);
    return _group_of(block & present, lane, id, (lanes_count(present) + size - 1u) / size);
}

// The lanes that take the caller's side of a branch on `condition`. Call it before the branch.
fn tangle_group(lane: u32, condition: bool) -> Group {
    return _group_of(ballot_group(lane, condition).members, lane, 0u, 1u);
}

// Whichever lanes make this call together.
fn opportunistic_group(lane: u32) -> Group {
    return _group_of(subgroupBallot(true), lane, 0u, 1u);
}

fn group_is_leader(group: Group) -> bool {
    return group.rank == 0u;
}

// The next four give a source for `subgroupShuffle`: the caller's own lane if the group has no such
// member. This one serves to broadcast and to select.
fn group_lane(group: Group, rank: u32) -> u32 {
    return select(group.lane, lanes_nth(group.members, rank), rank < group.size);
}

fn group_lane_shift_left(group: Group, delta: u32) -> u32 {
    return group_lane(group, group.rank + min(delta, group.size));
}

fn group_lane_shift_right(group: Group, delta: u32) -> u32 {
    return group_lane(group, group.rank - min(delta, group.size));
}

fn group_lane_xor(group: Group, mask: u32) -> u32 {
    return group_lane(group, group.rank ^ mask);
}

fn group_any(group: Group, predicate: bool) -> bool {
    return lanes_any(subgroupBallot(predicate) & group.members);
}

fn group_all(group: Group, predicate: bool) -> bool {
    return !group_any(group, !predicate);
}

fn group_none(group: Group, predicate: bool) -> bool {
    return !group_any(group, predicate);
}

// Internal. How many strides of its size take a group over `count` elements: the most that any
// calling group needs, so that they all leave the loop together.
fn _group_rounds(group: Group, count: u32) -> u32 {
    return subgroupMax(count / group.size + u32(count % group.size != 0u));
}
