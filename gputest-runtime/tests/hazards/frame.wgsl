// Every kernel of this suite copies `x`, which is all sevens, to `y` in some roundabout way. Whatever a
// planted fault reads goes through `max` or `min`, so the result is right on any device in any order.

const N = 128u;

@group(0) @binding(0) var<storage> x: array<u32>;
@group(0) @binding(1) var<storage, read_write> y: array<u32>;
// Scratch of 1,024 words. Kernels that want another type declare their own in its place.
@group(0) @binding(2) var<storage, read_write> t: array<u32>;
@group(0) @binding(3) var<uniform> table: array<vec4<u32>, 4>;

struct Ids {
    @builtin(global_invocation_id) global: vec3<u32>,
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
}

fn put_at_least(ids: Ids, value: u32) {
    y[ids.global.x] = max(x[ids.global.x], value);
}

fn put_at_most(ids: Ids, value: u32) {
    y[ids.global.x] = min(x[ids.global.x], value);
}
