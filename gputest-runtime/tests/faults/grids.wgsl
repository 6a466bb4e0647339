// Every result has M rows of N.
const M = 19u;
const N = 27u;
const K = 21u;

@group(0) @binding(0) var<storage> a: array<f32>;
@group(0) @binding(1) var<storage, read_write> c: array<f32>;
@group(0) @binding(2) var<storage> b: array<f32>;

@compute @workgroup_size(8, 8)
fn product(@builtin(global_invocation_id) id: vec3u) {
    let row = id.y;
    let column = id.x;
    if row >= M || column >= N { return; }
    var sum = 0.0;
    for (var k = 0u; k < K; k++) { sum += a[row * K + k] * b[k * N + column]; }
    c[row * N + column] = sum;
}

@compute @workgroup_size(8, 8)
fn add_bias(@builtin(global_invocation_id) id: vec3u) {
    if id.y < M && id.x < N { c[id.y * N + id.x] = a[id.y * N + id.x] + b[id.x]; }
}

fn clamped(at: vec2i) -> f32 {
    let inside = vec2u(clamp(at, vec2(0), vec2(i32(N), i32(M)) - 1));
    return a[inside.y * N + inside.x];
}

@compute @workgroup_size(8, 8)
fn blur(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= vec2(N, M)) { return; }
    var total = 0.0;
    for (var i = 0; i < 9; i++) { total += clamped(vec2i(id.xy) + vec2(i % 3, i / 3) - 1); }
    c[id.y * N + id.x] = total;
}

@compute @workgroup_size(8, 8)
fn causal_mask(@builtin(global_invocation_id) id: vec3u) {
    let at = id.y * N + id.x;
    if all(id.xy < vec2(N, M)) { c[at] = select(a[at], -1e9, id.x > id.y); }
}

var<workgroup> tile: array<array<f32, 8>, 8>;

@compute @workgroup_size(8, 8)
fn transposed(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) own: vec3u) {
    let source = group.yx * 8u + own.xy;
    if source.x < M && source.y < N { tile[own.y][own.x] = a[source.y * M + source.x]; }
    workgroupBarrier();
    let place = group.xy * 8u + own.xy;
    if place.x < N && place.y < M { c[place.y * N + place.x] = tile[own.x][own.y]; }
}
