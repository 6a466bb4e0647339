fn constant() {
    // To broadcast from an inactive lane is a dynamic error.
    if !lanes_has(subgroupBallot(true), trial.args.x) {
        return;
    }
    switch trial.args.x {
        case 0u: { put(0u, subgroupBroadcast(x, 0u)); }
        case 1u: { put(0u, subgroupBroadcast(x, 1u)); }
        case 2u: { put(0u, subgroupBroadcast(x, 2u)); }
        case 3u: { put(0u, subgroupBroadcast(x, 3u)); }
        case 7u: { put(0u, subgroupBroadcast(x, 7u)); }
        case 12u: { put(0u, subgroupBroadcast(x, 12u)); }
        case 31u: { put(0u, subgroupBroadcast(x, 31u)); }
        case 37u: { put(0u, subgroupBroadcast(x, 37u)); }
        case 127u: { put(0u, subgroupBroadcast(x, 127u)); }
        default: {}
    }
}

fn first() {
    put(0u, subgroupBroadcastFirst(x));
}

// `subgroupBroadcast` takes only a constant.
fn non_uniform() {
    put(0u, subgroupShuffle(x, trial.args.x));
}

// Both sides of a branch broadcast, each from its own lanes.
fn two_branches() {
    if lane < lanes_count(present) / 2u {
        report_active();
        put(0u, subgroupBroadcastFirst(x));
        put(1u, subgroupShuffle(x, trial.args.x));
    } else {
        report_active();
        put(2u, subgroupBroadcastFirst(x));
        put(3u, subgroupShuffle(x, trial.args.x));
    }
}
