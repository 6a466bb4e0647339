// out = x / sqrt(mean(x * x) + eps), a row for each workgroup.

@group(0) @binding(3) var<uniform> eps: f32;

@compute @workgroup_size(LANES)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
) {
    let width: u32 = view.shape.x;
    let index: u32 = workgroup_index(group, groups) * width;
    let at: vec4<u32> = coordinates(index, view.shape);
    if at.w >= view.shape.w {
        return;
    }
    let row: Row = row_of(index, at);

    var squares: f32 = 0.0;
    for (var term: u32 = lane; term < width; term += LANES) {
        let value: f32 = load(row, term);
        squares += value * value;
    }
    let factor: f32 = inverseSqrt(reduce(SUM, lane, squares) / f32(width) + eps);
    for (var column: u32 = lane; column < width; column += LANES) {
        store(row, column, load(row, column) * factor);
    }
}
