struct Size { rows: u32, columns: u32 }

@group(0) @binding(0) var<uniform> size: Size;
@group(0) @binding(1) var<storage> image: array<u32>;
@group(0) @binding(2) var<storage, read_write> sums: array<u32>;

// Adds each pixel to the one on its right. The last of a row should have none.
@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.y >= size.rows || id.x >= size.columns { return; }
    let at = id.y * size.columns + id.x;
    sums[at] = image[at] + image[at + 1u];
}
