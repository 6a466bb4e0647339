// Reductions and scans. `builtin_reduce` and the two builtin scans stand for WGSL's own functions
// where it has them for the operator, and otherwise for the group library on the active lanes.

fn reduce() {
    put(0u, builtin_reduce(x));
}

fn scan() {
    put(0u, builtin_inclusive(x));
    put(1u, builtin_exclusive(x));
}

fn clustered_reduce() {
    let size = trial.args.x;
    // The usual way, which holds only where the whole cluster is active.
    var total = fold_combine(fold_identity(), x);
    for (var bit = 1u; bit < size; bit *= 2u) {
        total = fold_combine(total, subgroupShuffleXor(total, bit));
    }
    put(0u, total);

    let first = lane - lane % size;
    let cluster = subgroupBallot(true) & lanes_below(first + size) & ~lanes_below(first);
    put(1u, fold_reduce(_group_of(cluster, lane, 0u, 1u), x, fold_identity()));
}
