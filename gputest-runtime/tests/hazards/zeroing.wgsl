// Kernels that would be right only if workgroup memory started as zeros.

struct State {
    total: u32,
    is_done: bool,
    is_first: bool,
}

var<workgroup> tile: array<u32, 100>;
var<workgroup> bins: array<atomic<u32>, 128>;
var<workgroup> state: State;
var<workgroup> never: u32;

@compute @workgroup_size(64)
fn half_cleared(ids: Ids) {
    put_at_least(ids, 0u);
    for (var bin = ids.local; bin < 128u; bin += 64u) { // all of them
        atomicStore(&bins[bin], 0u);
    }
    workgroupBarrier();
    atomicAdd(&bins[2u * ids.local], 1u);
}

@compute @workgroup_size(64)
fn tail_of_tile(ids: Ids) {
    tile[ids.local] = 7u;
    workgroupBarrier();
    put_at_least(ids, tile[min(ids.local + 2u, 63u)] % 8u);
}

// One workgroup's writes must not count for the other.
@compute @workgroup_size(64)
fn only_one_workgroup(ids: Ids) {
    if ids.group.x < 2u {
        tile[ids.local] = 7u;
    }
    workgroupBarrier();
    put_at_least(ids, tile[63u - ids.local] % 8u);
}

@compute @workgroup_size(64)
fn one_flag(ids: Ids) {
    if ids.local == 0u {
        state.is_first = true;
        state.is_done = true;
    }
    workgroupBarrier();
    put_at_least(ids, u32(state.is_done));
}

@compute @workgroup_size(64)
fn broadcast(ids: Ids) {
    if ids.local == 63u {
        state.total = 7u;
    }
    put_at_least(ids, workgroupUniformLoad(&state.total) % 8u);
}

@compute @workgroup_size(64)
fn no_store_at_all(ids: Ids) {
    put_at_least(ids, select(0u, never % 8u, x[0] == 9u));
}
