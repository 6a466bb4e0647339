// The test defines T.
@group(0) @binding(0) var<storage> x: array<T>;
@group(0) @binding(1) var<storage, read_write> y: array<T>;
@group(0) @binding(2) var<storage, read_write> length: u32;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x == 0u {
        length = arrayLength(&y);
    }
    if id.x < arrayLength(&y) {
        y[id.x] = x[id.x] + x[id.x];
    }
}
