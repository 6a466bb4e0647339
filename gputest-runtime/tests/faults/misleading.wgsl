@group(0) @binding(0) var<storage> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
@group(0) @binding(2) var<storage> w: array<f32>;
@group(0) @binding(3) var<storage> v: array<f32>;

const COLUMNS = 1000u;

fn masked_weight(start: u32, i: u32) -> f32 {
    return exp(0.5 * x[start + i] + w[start + i]);
}

@compute @workgroup_size(1)
fn masked_softmax(@builtin(workgroup_id) row: vec3u) {
    let start = row.x * COLUMNS;
    var total = 0.0;
    for (var i = 0u; i < COLUMNS; i++) { total += masked_weight(start, i); }
    for (var i = 0u; i < COLUMNS; i++) { y[start + i] = masked_weight(start, i) / total; }
}

const TOKENS = 40u;
const WIDTH = 16u;

// `x` has the queries, `w` the keys, and `v` the values.
@compute @workgroup_size(WIDTH)
fn attention(@builtin(workgroup_id) row: vec3u, @builtin(local_invocation_index) column: u32) {
    var total = 0.0;
    var weighted = 0.0;
    for (var token = 0u; token < TOKENS; token++) {
        var score = 0.0;
        for (var i = 0u; i < WIDTH; i++) { score += x[row.x * WIDTH + i] * w[token * WIDTH + i]; }
        let weight = exp(score / 4.0);
        total += weight;
        weighted += weight * v[token * WIDTH + column];
    }
    y[row.x * WIDTH + column] = weighted / total;
}
