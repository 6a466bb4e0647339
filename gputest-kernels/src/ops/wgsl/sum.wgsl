// The sum or the mean of each row, with a workgroup for each.

override IS_MEAN: bool;

@compute @workgroup_size(LANES)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
) {
    let row: vec3<u32> = row_at(group, groups);
    if row.z >= tensors.out.shape.w {
        return;
    }
    let width: u32 = tensors.x.shape.x;
    var sum: f32 = 0.0;
    for (var term: u32 = lane; term < width; term += LANES) {
        sum += load_x(vec4<u32>(term, row));
    }
    sum = reduce(SUM, lane, sum);
    if lane == 0u {
        store(vec4<u32>(0u, row), select(sum, sum / f32(width), IS_MEAN));
    }
}
