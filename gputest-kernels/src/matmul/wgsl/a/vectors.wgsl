// For rows that are read 16 bytes at a time, and start at a multiple of that.

@group(0) @binding(0) var<storage, read> a: array<vec4<u32>>;

fn a_vector(row: u32, index: u32) -> vec4<u32> {
    return a[row / 8u + index];
}
