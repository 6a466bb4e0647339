// Runs before each of these kernels. It writes words 0 to 127, and the first three of each four from 512.
@compute @workgroup_size(64)
fn fill(ids: Ids) {
    t[ids.global.x] = 7u;
    for (var word = 0u; word < 3u; word++) {
        t[512u + 4u * ids.global.x + word] = 7u;
    }
}

@compute @workgroup_size(64)
fn earlier_dispatch(ids: Ids) {
    put_at_most(ids, t[ids.global.x]);
}

@compute @workgroup_size(64)
fn accumulator(ids: Ids) {
    y[ids.global.x] = 7u;
    y[ids.global.x] = min(y[ids.global.x], x[ids.global.x]);
}

@group(0) @binding(2) var<storage, read_write> counters: array<atomic<u32>>;

@compute @workgroup_size(64)
fn counter_never_cleared(ids: Ids) {
    atomicAdd(&counters[127], 1u);
    put_at_most(ids, 7u);
}

@group(0) @binding(2) var<storage> quads: array<vec4<u32>>;

@compute @workgroup_size(64)
fn part_of_a_vector(ids: Ids) {
    let value = quads[128u + ids.global.x].z;
    put_at_most(ids, value);
}

struct Padded {
    near: vec3<u32>,
    far: array<vec3<u32>, 7>,
}

@group(0) @binding(2) var<storage> records: array<Padded>;

// Padding is never written, and never read.
@compute @workgroup_size(64)
fn padded_struct(ids: Ids) {
    let record = records[16u + ids.local % 16u];
    put_at_most(ids, record.near.x);
}

@group(0) @binding(2) var<storage, read_write> blocks: array<array<u32, 20>>;

@compute @workgroup_size(64)
fn whole_array_stored(ids: Ids) {
    if ids.global.x == 0u {
        blocks[10] = array<u32, 20>();
        blocks[12][0] = blocks[10][0] + blocks[10][19];
    }
    put_at_most(ids, 7u);
}

// An exchange whose result is dropped is a store.
@compute @workgroup_size(64)
fn exchanged(ids: Ids) {
    atomicExchange(&counters[256u + ids.global.x], 7u);
    put_at_most(ids, atomicExchange(&counters[ids.global.x + 256u], 7u));
}

@compute @workgroup_size(64)
fn swizzle(ids: Ids) {
    let quad = quads[ids.global.x + 128u];
    put_at_most(ids, quad.zx.y | quad.z);
}

// Words 512 to 911 as 100 vectors, each with padding after it.
struct Column {
    @size(2048) skipped: u32,
    triples: array<vec3<u32>, 100>,
}

@group(0) @binding(2) var<storage> column: Column;

@compute @workgroup_size(64)
fn late_in_a_padded_array(ids: Ids) {
    let triples = column.triples;
    put_at_most(ids, triples[0].x);
}
