@group(0) @binding(0) var<storage> x: array<u32>;
@group(0) @binding(1) var<storage, read_write> y: array<i32>;
@group(0) @binding(1) var<storage, read_write> bins: array<atomic<u32>>;
@group(0) @binding(1) var<storage, read_write> points: array<array<i32, 3>>;

@compute @workgroup_size(64)
fn midpoint(@builtin(global_invocation_id) id: vec3u) {
    let low = x[2u * id.x];
    let high = x[2u * id.x + 1u];
    y[id.x] = bitcast<i32>((low & high) + (low ^ high) / 2u);
}

@compute @workgroup_size(64)
fn eighth(@builtin(global_invocation_id) id: vec3u) {
    y[id.x] = bitcast<i32>(x[id.x]) >> 3u;
}

@compute @workgroup_size(64)
fn signed_bytes(@builtin(global_invocation_id) id: vec3u) {
    y[id.x] = extractBits(bitcast<i32>(x[id.x / 4u]), 8u * (id.x % 4u), 8u);
}

@compute @workgroup_size(64)
fn nibbles(@builtin(global_invocation_id) id: vec3u) {
    y[id.x] = i32((x[id.x / 8u] >> (4u * (id.x % 8u))) & 15u) - 8;
}

@compute @workgroup_size(64)
fn histogram(@builtin(global_invocation_id) id: vec3u) {
    atomicAdd(&bins[x[id.x] % 16u], 1u);
}

@compute @workgroup_size(64)
fn triples(@builtin(global_invocation_id) id: vec3u) {
    for (var axis = 0u; axis < 3u; axis++) {
        if id.x < arrayLength(&points) { points[id.x][axis] = i32(x[id.x] >> (axis + 1u)); }
    }
}
