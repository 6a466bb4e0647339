@compute @workgroup_size(64)
fn four_items_each(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < N / 4u {
        for (var item = 0u; item < 4u; item++) {
            y[4u * id.x + item] = x[4u * id.x + item];
        }
    }
}

@compute @workgroup_size(80)
fn one_past_the_end(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= arrayLength(&y) {
        return;
    }
    y[id.x] = 7u;
}

@compute @workgroup_size(64)
fn negative_index(ids: Ids) {
    put_at_least(ids, x[max(i32(ids.global.x) - 2, 0)]);
}

@compute @workgroup_size(64)
fn constant_index(ids: Ids) {
    put_at_least(ids, x[127]);
}

@compute @workgroup_size(64)
fn discarded_by_select(ids: Ids) {
    let next = ids.global.x + 1u;
    put_at_least(ids, u32(next < N && x[next] == 7u));
}

@compute @workgroup_size(64)
fn loop_condition(ids: Ids) {
    var at = 120u;
    loop {
        continuing {
            at++;
            break if x[at] > 7u || at == 127u;
        }
    }
    put_at_most(ids, at);
}

@compute @workgroup_size(64)
fn uniform_array(ids: Ids) {
    put_at_least(ids, table[ids.local % 4u].x);
}

@compute @workgroup_size(64)
fn vector_component(ids: Ids) {
    put_at_least(ids, table[0][ids.local & 3u]);
}

const WEIGHTS = array(1u, 2u, 3u);

@compute @workgroup_size(64)
fn constant_array(ids: Ids) {
    put_at_least(ids, WEIGHTS[ids.local % 3u]);
}

@compute @workgroup_size(64)
fn matrix_column(ids: Ids) {
    var basis: mat3x2<f32>;
    basis[ids.local / 22u] = vec2(1.0);
    put_at_least(ids, u32(basis[0].x));
}

var<workgroup> halo: array<u32, 66>;

@compute @workgroup_size(64)
fn workgroup_halo(ids: Ids) {
    halo[ids.local + 2u] = 7u;
    workgroupBarrier();
    put_at_least(ids, halo[ids.local]);
}

var<workgroup> rows: array<array<u32, 8>, 9>;

// The flat address is inside the variable, so only the inner index shows the fault.
@compute @workgroup_size(64)
fn inner_array(ids: Ids) {
    put_at_least(ids, rows[ids.local / 8u][ids.local % 8u]);
}

override SLOTS = 1024u;
var<workgroup> sized: array<u32, SLOTS / 2u>;

@compute @workgroup_size(64)
fn override_sized(ids: Ids) {
    put_at_least(ids, sized[ids.local % (SLOTS / 2u)]);
}

var<workgroup> limits: array<u32, 2>;

@compute @workgroup_size(64)
fn uniform_load(ids: Ids, @builtin(num_workgroups) groups: vec3<u32>) {
    put_at_least(ids, workgroupUniformLoad(&limits[groups.x - 1u]));
}

var<private> stack: array<u32, 4>;

@compute @workgroup_size(64)
fn private_stack(ids: Ids) {
    for (var depth = 0u; depth < 4u; depth++) {
        stack[depth] = x[depth];
    }
    put_at_least(ids, stack[3]);
}

fn last_of(list: ptr<function, array<u32, 4>>, count: u32) -> u32 {
    return (*list)[count - 1u];
}

@compute @workgroup_size(64)
fn through_a_pointer(ids: Ids) {
    var list = array(7u, 7u, 7u, 7u);
    put_at_least(ids, last_of(&list, x[0] - 3u));
}

struct Cell {
    weight: f32,
    items: array<u32, 3>,
}

struct Grid {
    count: u32,
    cells: array<Cell>,
}

@group(0) @binding(2) var<storage, read_write> grid: Grid;

@compute @workgroup_size(64)
fn nested_struct(ids: Ids) {
    let cell = &grid.cells[ids.global.x];
    (*cell).items[ids.local % 3u] = 7u;
    put_at_least(ids, 0u);
}

// 4,092 bytes hold 255 cells.
@compute @workgroup_size(64)
fn array_after_a_header(ids: Ids) {
    grid.cells[2u * ids.global.x].weight = 1.0;
    put_at_least(ids, 0u);
}

var<workgroup> bins: array<atomic<u32>, 8>;

@compute @workgroup_size(64)
fn histogram(ids: Ids) {
    atomicAdd(&bins[x[ids.global.x]], 1u);
    put_at_least(ids, 0u);
}

// The scratch buffer is empty, and its binding has room for one element all the same.
@compute @workgroup_size(64)
fn empty_buffer(ids: Ids) {
    if ids.global.x < table[0].x - 7u {
        t[ids.global.x] = 7u;
    }
    put_at_least(ids, 0u);
}
