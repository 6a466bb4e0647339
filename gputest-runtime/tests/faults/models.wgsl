// Every result has ROWS rows of WIDTH.
const ROWS = 10u;
const WIDTH = 32u;

@group(0) @binding(0) var<storage> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
@group(0) @binding(2) var<storage> w: array<f32>;

@compute @workgroup_size(32)
fn rms_norm(@builtin(workgroup_id) row: vec3u, @builtin(local_invocation_index) i: u32) {
    var squares = 0.0;
    for (var j = 0u; j < WIDTH; j++) { squares += x[row.x * WIDTH + j] * x[row.x * WIDTH + j]; }
    let scale = inverseSqrt(squares / f32(WIDTH) + 0.01);
    y[row.x * WIDTH + i] = x[row.x * WIDTH + i] * scale * w[i];
}

// Three taps, with zeros beyond the row.
@compute @workgroup_size(32)
fn correlate(@builtin(workgroup_id) row: vec3u, @builtin(local_invocation_index) i: u32) {
    var sum = 0.0;
    for (var tap = 0u; tap < 3u; tap++) {
        let at = i + tap - 1u;
        if at < WIDTH { sum += x[row.x * WIDTH + at] * w[tap]; }
    }
    y[row.x * WIDTH + i] = sum;
}

@compute @workgroup_size(64)
fn gated(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= ROWS * WIDTH { return; }
    y[id.x] = min(max(x[id.x], 0.0), 6.0) * w[id.x];
}

// Blocks of 8 share a scale.
@compute @workgroup_size(64)
fn dequantise(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    for (var i = id.x; i < ROWS * WIDTH; i += 64u * groups.x) { y[i] += x[i] * w[i / 8u]; }
}

// Each pair is a complex number, multiplied by that of `w`.
@compute @workgroup_size(16)
fn rotate(@builtin(global_invocation_id) id: vec3u) {
    let p = vec2(x[2u * id.x], x[2u * id.x + 1u]);
    let q = vec2(w[2u * id.x], w[2u * id.x + 1u]);
    y[2u * id.x] = p.x * q.x - p.y * q.y;
    y[2u * id.x + 1u] = p.x * q.y + p.y * q.x;
}

@compute @workgroup_size(64)
fn blend(@builtin(global_invocation_id) id: vec3u) {
    if id.x < ROWS * WIDTH { y[id.x] = mix(x[id.x], w[id.x], 0.25); }
}
