// The test defines T, the type of the data, and Sum, that of an accumulator.
@group(0) @binding(0) var<storage> x: array<T>;
@group(0) @binding(1) var<storage, read_write> y: array<T>;
@group(0) @binding(2) var<storage> w: array<T>;

@compute @workgroup_size(64)
fn copy(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let i = id.y * groups.x * 64u + id.x;
    if i < arrayLength(&y) {
        y[i] = x[i];
    }
}

@compute @workgroup_size(1)
fn dot_product() {
    let k = arrayLength(&x);
    var sum = Sum(0);
    for (var tile = 0u; tile < (k + 255u) / 256u; tile++) {
        for (var i = tile * 256u; i < min(k, tile * 256u + 256u); i++) {
            sum += Sum(x[i]) * Sum(w[i]);
        }
    }
    y[0] = T(sum);
}

@compute @workgroup_size(64)
fn tanh_from_exp(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&y) {
        let v = f32(x[id.x]);
        let e = exp(2.0 * clamp(v, -15.0, 15.0));
        y[id.x] = T((e - 1.0) / (e + 1.0));
    }
}
