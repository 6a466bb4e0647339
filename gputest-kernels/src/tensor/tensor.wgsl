// Joined to every tensor kernel. Shapes, strides and coordinates have the innermost axis in x.

// A dispatch holds at most 65,535 workgroups along x, so large ones continue along y. The last row
// may overshoot: a kernel checks the index against its own size.
fn workgroup_index(id: vec3<u32>, count: vec3<u32>) -> u32 {
    return id.y * count.x + id.x;
}

// The coordinates of an index into a dense tensor. Past its end, w is shape.w or more.
fn coordinates(index: u32, shape: vec4<u32>) -> vec4<u32> {
    let row: u32 = index / shape.x;
    let plane: u32 = row / shape.y;
    return vec4<u32>(index % shape.x, row % shape.y, plane % shape.z, plane / shape.z);
}
