const ROWS = 12u;
const COLUMNS = 100u;

@group(0) @binding(0) var<storage> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;

var<workgroup> partial: array<f32, 64>;

@compute @workgroup_size(64)
fn sum(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    var own = 0.0;
    for (var column = lane; column < COLUMNS; column += 64u) {
        own += x[group.x * COLUMNS + column];
    }
    partial[lane] = own;
    for (var half = 32u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if lane < half { partial[lane] += partial[lane + half]; }
    }
    if lane == 0u { y[group.x] = partial[0]; }
}

@compute @workgroup_size(1)
fn largest_of_each() {
    for (var row = 0u; row < ROWS; row++) {
        var most = x[row * COLUMNS];
        for (var i = 1u; i < COLUMNS; i++) { most = max(most, x[row * COLUMNS + i]); }
        y[row] = most;
    }
}

@compute @workgroup_size(1)
fn variance() {
    var total = 0.0;
    for (var row = 0u; row < ROWS; row++) {
        var mean = 0.0;
        for (var i = 0u; i < COLUMNS; i++) { mean += x[row * COLUMNS + i]; }
        mean /= f32(COLUMNS);
        total = 0.0; // For the next row.
        for (var i = 0u; i < COLUMNS; i++) {
            let v = x[row * COLUMNS + i];
            total += (v - mean) * (v - mean);
        }
        y[row] = total / f32(COLUMNS);
    }
}

@compute @workgroup_size(1)
fn softmax(@builtin(workgroup_id) group: vec3u) {
    let start = group.x * COLUMNS;
    var top = x[start];
    for (var i = 0u; i < COLUMNS; i++) { top = max(top, x[start + i]); }
    var norm = 0.0;
    for (var j = 0u; j < COLUMNS; j++) { norm += exp(x[start + j] - top); }
    for (var i = 0u; i < COLUMNS; i++) { y[start + i] = exp(x[start + i] - top) / norm; }
}

// A prefix sum: each workgroup scans its own block, on top of all before it.
@compute @workgroup_size(64)
fn scan(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let block = id.x - lane;
    var carry = 0.0;
    for (var i = 0u; i < block; i++) { carry += x[i]; }
    var within = 0.0;
    for (var i = 0u; i <= lane; i++) { within += x[block + i]; }
    y[id.x] = carry + within;
}
