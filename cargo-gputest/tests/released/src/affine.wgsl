// The test declares `T`.
override OFFSET: f32 = 0.0;

@group(0) @binding(0) var<storage, read> x: array<T>;
@group(0) @binding(1) var<storage, read_write> y: array<T>;
@group(0) @binding(2) var<uniform> n: u32;

@compute @workgroup_size(64)
fn double(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < n {
        y[id.x] = T(2) * x[id.x] + T(OFFSET);
    }
}

@compute @workgroup_size(64)
fn accumulate(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < n {
        y[id.x] += x[id.x];
    }
}

// Loads past the end of `x`, and discards the value.
@compute @workgroup_size(64)
fn shift(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < n {
        y[id.x] = select(T(0), x[id.x + 1u], id.x + 1u < n);
    }
}
