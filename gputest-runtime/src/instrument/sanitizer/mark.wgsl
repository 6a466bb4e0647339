// Sets the bits from `span.x` up to `span.y`, which stand for bytes that a copy has written.

@group(0) @binding(0) var<uniform> span: vec4<u32>;
@group(0) @binding(1) var<storage, read_write> bits: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    for (var word: u32 = span.x / 32u + id.x; word * 32u < span.y; word += groups.x * 64u) {
        let first: u32 = max(span.x, word * 32u);
        let count: u32 = min(span.y - word * 32u, 32u) - first % 32u;
        bits[word] |= (0xffffffffu >> (32u - count)) << (first % 32u);
    }
}
