fn shuffle_index() {
    put(0u, subgroupShuffle(x, own));
}

fn shuffle_xor() {
    put(0u, subgroupShuffleXor(x, trial.args.x));
}

fn shuffle_up() {
    put(0u, subgroupShuffleUp(x, trial.args.x));
}

fn shuffle_down() {
    put(0u, subgroupShuffleDown(x, trial.args.x));
}

// OpenCL lets the argument differ between lanes. WGSL's three builtins above do not.
fn shuffle_xor_each() {
    put(0u, subgroupShuffle(x, lane ^ own));
}

fn shuffle_up_each() {
    put(0u, subgroupShuffle(x, lane - own));
}

fn shuffle_down_each() {
    put(0u, subgroupShuffle(x, lane + own));
}

fn rotate_whole() {
    put(0u, subgroupShuffle(x, (lane + trial.args.x) % width));
}

fn rotate_clustered() {
    let size = trial.args.y;
    put(0u, subgroupShuffle(x, (lane & ~(size - 1u)) + (lane + trial.args.x) % size));
}

fn quad_broadcast() {
    put(0u, quadBroadcast(x, 0u));
    put(1u, quadBroadcast(x, 1u));
    put(2u, quadBroadcast(x, 2u));
    put(3u, quadBroadcast(x, 3u));
}

fn quad_swap() {
    put(0u, quadSwapX(x));
    put(1u, quadSwapY(x));
    put(2u, quadSwapDiagonal(x));
}
