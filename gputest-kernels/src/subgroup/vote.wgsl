fn vote_any() {
    put_flag(0u, subgroupAny(holds(x)));
}

fn vote_all() {
    put_flag(0u, subgroupAll(holds(x)));
}

// naga has no `subgroupElect`.
fn vote_elect() {
    put_flag(0u, lane == subgroupBroadcastFirst(lane));
}

fn vote_all_equal() {
    put_flag(0u, subgroupAll(all(x == subgroupBroadcastFirst(x))));
}
