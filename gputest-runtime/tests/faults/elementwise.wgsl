@group(0) @binding(0) var<storage, read_write> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;

@compute @workgroup_size(64)
fn leaky(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let i = id.x;
    if i >= arrayLength(&y) { return; }
    let v = x[i];
    y[i] = select(0.25 * v, 3.0 * v, v > 0.0);
}

@compute @workgroup_size(64)
fn sigmoid_by_fours(@builtin(global_invocation_id) id: vec3u) {
    let n = arrayLength(&y);
    if id.x >= (n + 3u) / 4u { return; }
    for (var part = 0u; part < 4u; part++) {
        let at = 4u * id.x + part;
        if at < n { y[at] = 1.0 / (1.0 + exp(-x[at])); }
    }
}

@compute @workgroup_size(64)
fn accumulate_radians(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&y) { y[id.x] += x[id.x] * 0.017453292; }
}

@compute @workgroup_size(64)
fn signed_root(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&y) { return; }
    let value = x[id.x];
    y[id.x] = select(value / sqrt(abs(value)), 0.0, value == 0.0);
}

@compute @workgroup_size(64)
fn relu_keeping_nan(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&y) { return; }
    let is_nan = (bitcast<u32>(x[id.x]) & 0x7fffffffu) > 0x7f800000u;
    y[id.x] = select(max(x[id.x], 0.0), x[id.x], is_nan);
}

@compute @workgroup_size(64)
fn round_half_up(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&y) { y[id.x] = floor(x[id.x] + 0.5); }
}

var<workgroup> tile: array<f32, 65>;

@compute @workgroup_size(64)
fn difference(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    tile[lane] = x[id.x];
    if lane == 0u { tile[64] = x[id.x + 64u]; }
    workgroupBarrier();
    y[id.x] = tile[lane + 1u] - tile[lane];
}
