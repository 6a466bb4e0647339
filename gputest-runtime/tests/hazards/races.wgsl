var<workgroup> ring: array<u32, 256>;

@compute @workgroup_size(256)
fn reused_too_soon(ids: Ids) {
    var value = x[ids.local % N];
    for (var round = 0u; round < 64u; round++) {
        ring[ids.local] = value;
        workgroupBarrier();
        value = ring[(ids.local + 128u) % 256u];
        workgroupBarrier(); // before the next round
    }
    if ids.group.x == 0u && ids.local < N {
        y[ids.local] = value;
    }
}

var<workgroup> tile: array<u32, 64>;

@compute @workgroup_size(64)
fn neighbour(ids: Ids) {
    tile[ids.local] = 7u;
    workgroupBarrier(); // for the neighbour
    put_at_least(ids, tile[ids.local ^ 1u]);
}

@compute @workgroup_size(8, 4, 2)
fn transpose(ids: Ids, @builtin(local_invocation_id) at: vec3<u32>) {
    let row = at.y + 4u * at.z;
    tile[8u * row + at.x] = 7u;
    workgroupBarrier(); // for the transpose
    y[64u * ids.group.x + ids.local] = max(7u, tile[8u * at.x + row]);
}

// The fault trusts the last steps to run in lockstep.
@compute @workgroup_size(64)
fn reduction(ids: Ids) {
    tile[ids.local] = x[ids.global.x];
    workgroupBarrier();
    for (var reach = 32u; reach > 0u; reach /= 2u) {
        if ids.local < reach {
            tile[ids.local] = max(tile[ids.local], tile[ids.local + reach]);
        }
        if reach != 0u {
            workgroupBarrier();
        }
    }
    put_at_least(ids, tile[0]);
}

var<workgroup> flag: u32;

@compute @workgroup_size(64)
fn everyone_writes(ids: Ids) {
    if ids.local == 0u {
        flag = x[0];
    }
    workgroupBarrier();
    put_at_least(ids, flag);
}

// Whichever reader comes first or last, the writer is not the only one.
@compute @workgroup_size(64)
fn one_of_many_readers_writes(ids: Ids) {
    let before = flag;
    workgroupBarrier(); // after the readers
    if ids.local == 63u * ids.group.x {
        flag = 7u;
    }
    put_at_least(ids, before);
}

@compute @workgroup_size(64)
fn broadcast(ids: Ids) {
    if ids.local == 5u {
        flag = x[5];
    }
    let first = workgroupUniformLoad(&flag);
    if ids.local == 6u {
        flag = x[6];
    }
    put_at_least(ids, first);
}

var<workgroup> quads: array<vec4<u32>, 64>;

@compute @workgroup_size(64)
fn vector_components(ids: Ids) {
    let own = ids.local / 1u;
    quads[own][ids.local % 4u] = 7u;
    put_at_least(ids, quads[own][ids.local % 4u]);
}

struct Stats {
    hits: atomic<u32>,
    peaks: array<u32, 8>,
}

var<workgroup> stats: Stats;

fn wait() {
    workgroupBarrier();
}

@compute @workgroup_size(64)
fn whole_array(ids: Ids) {
    atomicAdd(&stats.hits, 1u);
    if ids.local == 9u {
        stats.peaks[6] = 7u;
    }
    wait();
    let peaks = stats.peaks;
    put_at_least(ids, peaks[6]);
}

// The shadow of 132,000 workgroups does not fit at once, and the fault is in the last.
@compute @workgroup_size(2)
fn last_of_many_workgroups(ids: Ids) {
    let group = ids.group.x + 44000u * ids.group.y;
    tile[62u + select(ids.local, 1u, group == 132000u)] = 7u;
    if group < 64u {
        put_at_least(ids, tile[0]);
    }
}

@compute @workgroup_size(64)
fn local_for_global(ids: Ids) {
    t[ids.global.x] = 7u;
    put_at_least(ids, 0u);
}

@compute @workgroup_size(64)
fn through_storage(ids: Ids) {
    t[ids.global.x] = x[ids.global.x];
    storageBarrier();
    put_at_most(ids, t[ids.global.x ^ 63u]);
}

@group(0) @binding(2) var<storage, read_write> counters: array<atomic<u32>>;

@compute @workgroup_size(64)
fn plain_for_atomic(ids: Ids) {
    atomicStore(&counters[3], 7u);
    put_at_least(ids, 0u);
}

@compute @workgroup_size(64)
fn in_place(ids: Ids) {
    y[ids.global.x] = 7u;
    y[ids.global.x] = min(7u, y[ids.global.x + 0u]);
}

var<workgroup> bodies: array<vec4<u32>, 64>;

@compute @workgroup_size(64)
fn swizzled_neighbour(ids: Ids) {
    let other = bodies[ids.local ^ 0u];
    bodies[ids.local].w = 7u;
    put_at_least(ids, dot(other.xy, vec2(0u)) + other.z);
}
