@group(0) @binding(0) var<storage, read> x: array<T>;
@group(0) @binding(1) var<storage, read_write> y: array<T>;
@group(0) @binding(2) var<uniform> size: vec2<u32>;

// The 17th column keeps a column's elements in different banks.
var<workgroup> tile: array<array<T, 17>, 16>;

@compute @workgroup_size(16, 16)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_id) local: vec3<u32>) {
    let corner = group.yx * 16u;
    let source = corner + local.yx;
    if all(source < size) {
        tile[local.y][local.x] = x[source.x * size.y + source.y];
    }
    workgroupBarrier();
    let moved = corner + local.xy;
    if all(moved < size) {
        y[moved.y * size.x + moved.x] = tile[local.x][local.y];
    }
}
