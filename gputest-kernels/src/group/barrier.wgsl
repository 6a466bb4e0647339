// No barrier holds only some lanes of a subgroup, so a group writes in its branch, the whole
// workgroup waits outside it, and the group reads afterwards.

fn run() {
    let taken = partition_lanes();
    var mirrored = index;
    if taken {
        join_group();
        mirrored = subgroupShuffle(index, group_lane(group, group.size - 1u - group.rank));
        post(x);
    }
    barrier();
    if taken {
        put(0u, fetch(mirrored));
    }
}
