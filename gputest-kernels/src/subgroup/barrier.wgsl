// Values go twice through memory: to the mirrored lane, and from there to the lane below. The second
// write reuses the place of the first, so it needs a barrier before it as well as after.

fn run() {
    // A subgroup barrier must not wait for the subgroups that skip it.
    if !MAY_SKIP || subgroupBroadcastFirst(own) == 1u {
        report_active();
        exchange();
    } else {
        report_active();
        put(0u, x);
        put(1u, x);
    }
}

fn exchange() {
    let lanes = lanes_count(present);
    let mirrored = subgroupShuffle(index, lanes - 1u - lane);
    let next = subgroupShuffle(index, (lane + 1u) % lanes);
    post(x);
    barrier();
    let first = fetch(mirrored);
    barrier();
    post(first);
    barrier();
    put(0u, first);
    put(1u, fetch(next));
}
