// The running sums of each row, with a workgroup for each. Each lane has one run of the row.

override LANES: u32;

var<workgroup> totals: array<f32, 256>;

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
    let run: u32 = (width + LANES - 1u) / LANES;
    let end: u32 = min((lane + 1u) * run, width);

    var total: f32 = 0.0;
    for (var term: u32 = lane * run; term < end; term++) {
        total += load_x(vec4<u32>(term, row));
    }
    totals[lane] = total;
    workgroupBarrier();

    var sum: f32 = 0.0;
    for (var earlier: u32 = 0u; earlier < lane; earlier++) {
        sum += totals[earlier];
    }
    for (var column: u32 = lane * run; column < end; column++) {
        sum += load_x(vec4<u32>(column, row));
        store(vec4<u32>(column, row), sum);
    }
}
