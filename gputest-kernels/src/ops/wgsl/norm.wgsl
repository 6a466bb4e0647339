// Each row divided by a measure of its size, with a workgroup for each.

override KIND: u32;

const STANDARD: u32 = 0u;
const L2: u32 = 2u;

@group(1) @binding(0) var<uniform> eps: f32;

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

    // The mean is taken off first, since the variance would otherwise cancel.
    var mean: f32 = 0.0;
    if KIND == STANDARD {
        for (var column: u32 = lane; column < width; column += LANES) {
            mean += load_x(vec4<u32>(column, row));
        }
        mean = reduce(SUM, lane, mean) / f32(width);
    }
    var squares: f32 = 0.0;
    for (var term: u32 = lane; term < width; term += LANES) {
        let value: f32 = load_x(vec4<u32>(term, row)) - mean;
        squares += value * value;
    }
    squares = reduce(SUM, lane, squares);
    var factor: f32 = inverseSqrt(squares / f32(width) + eps);
    if KIND == L2 {
        factor = 1.0 / max(sqrt(squares), eps);
    }
    for (var column: u32 = lane; column < width; column += LANES) {
        let at: vec4<u32> = vec4<u32>(column, row);
        store(at, (load_x(at) - mean) * factor);
    }
}
