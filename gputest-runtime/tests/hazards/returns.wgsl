// naga accepts a barrier that some invocations have returned before, although WGSL does not.

var<workgroup> tile: array<u32, 64>;

// The last four have no work but to fill their slots.
@compute @workgroup_size(64)
fn wrote_and_returned(ids: Ids) {
    put_at_least(ids, 0u);
    tile[ids.local] = 7u;
    workgroupBarrier(); // for the slots
    if ids.local >= 60u { return; }
    workgroupBarrier();
    put_at_least(ids, tile[63]);
}

// The usual guard, whose invocations have touched nothing that the barrier orders.
@compute @workgroup_size(64)
fn guard(ids: Ids) {
    put_at_least(ids, 0u);
    if ids.local >= 50u { return; }
    tile[ids.local] = 7u;
    workgroupBarrier();
    put_at_least(ids, tile[49]);
}

@compute @workgroup_size(64)
fn whole_workgroup(ids: Ids) {
    put_at_least(ids, 0u);
    tile[ids.local] = 7u;
    if ids.global.x >= 64u { return; }
    workgroupBarrier();
    put_at_least(ids, tile[0]);
}

fn halve(local: u32, reach: u32) {
    tile[local] = max(tile[local], tile[local + reach]);
}

@compute @workgroup_size(64)
fn thinning_reduction(ids: Ids) {
    put_at_least(ids, 0u);
    tile[ids.local] = 7u;
    workgroupBarrier();
    if ids.local >= 32u { return; }
    halve(ids.local, 32u);
    workgroupBarrier();
    if ids.local >= 16u { return; }
    halve(ids.local, 16u);
    // before the last barrier
    workgroupBarrier();
    put_at_least(ids, tile[0]);
}

var<workgroup> count: u32;

@compute @workgroup_size(64)
fn read_and_returned(ids: Ids) {
    put_at_least(ids, 0u);
    let is_idle = ids.local > count + 31u;
    workgroupBarrier(); // after the readers
    if is_idle { return; }
    workgroupBarrier();
    if ids.local == 0u {
        count = 0u;
    }
}

@compute @workgroup_size(64)
fn through_storage(ids: Ids) {
    put_at_least(ids, 0u);
    t[ids.global.x] = 7u;
    storageBarrier(); // for the words
    if ids.local == 63u { return; }
    storageBarrier();
    put_at_most(ids, t[ids.global.x | 63u]);
}
