// naga accepts a barrier that only part of a workgroup reaches, although WGSL does not.

var<workgroup> tile: array<u32, 64>;

// In the fault, the last four have no work but to fill their slots.
@compute @workgroup_size(64)
fn wrote_and_returned(ids: Ids) {
    put_at_least(ids, 0u);
    tile[ids.local] = 7u;
    if ids.local > 63u { return; } // with the slots filled
    workgroupBarrier();
    put_at_least(ids, tile[63]);
}

// The usual guard, whose invocations have touched nothing that the barrier orders.
@compute @workgroup_size(64)
fn guard(ids: Ids) {
    put_at_least(ids, 0u);
    if ids.local >= 640u { return; }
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
    if local < reach {
        tile[local] = max(tile[local], tile[local + reach]);
    }
}

@compute @workgroup_size(64)
fn thinning_reduction(ids: Ids) {
    put_at_least(ids, 0u);
    tile[ids.local] = 7u;
    workgroupBarrier();
    halve(ids.local, 32u);
    workgroupBarrier();
    halve(ids.local, 16u);
    // before the last barrier
    workgroupBarrier();
    put_at_least(ids, tile[0]);
}

var<workgroup> count: u32;

@compute @workgroup_size(64)
fn read_and_returned(ids: Ids) {
    put_at_least(ids, 0u);
    if ids.local > count + 63u { return; }
    workgroupBarrier();
    if ids.local == 0u {
        count = 0u;
    }
}

@compute @workgroup_size(64)
fn through_storage(ids: Ids) {
    put_at_least(ids, 0u);
    t[ids.global.x] = 7u;
    if ids.local == 64u { return; }
    storageBarrier();
    put_at_most(ids, t[ids.global.x | 63u]);
}

@compute @workgroup_size(64)
fn in_each_arm(ids: Ids) {
    put_at_least(ids, 0u);
    if ids.group.x == 0u { // either arm
        workgroupBarrier(); // of the first arm
    } else {
        workgroupBarrier(); // of the second arm
    }
}

fn wait() {
    workgroupBarrier();
}

@compute @workgroup_size(64)
fn through_two_calls(ids: Ids) {
    put_at_least(ids, 0u);
    if ids.group.x == 0u { wait(); } else { wait(); }
}

@compute @workgroup_size(64)
fn in_another_round(ids: Ids) {
    put_at_least(ids, 0u);
    for (var round = 0u; round < 2u; round++) {
        if round == ids.group.x {
            workgroupBarrier();
        }
    }
}

// The invocations make different numbers of rounds, in none of which the control waits.
@compute @workgroup_size(64)
fn after_uneven_loop(ids: Ids) {
    put_at_least(ids, 0u);
    for (var round = 0u; round < ids.local % 3u; round++) {
        if x[0] == 8u {
            wait();
        }
    }
    wait();
}

@compute @workgroup_size(64)
fn uniform_load(ids: Ids) {
    put_at_least(ids, 0u);
    if ids.group.x < 5u {
        put_at_least(ids, workgroupUniformLoad(&count));
    }
}
