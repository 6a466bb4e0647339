// The softmax of x * scale + mask * slope, with a workgroup for each row.

struct Args {
    scale: f32,
    max_bias: f32,
}

@group(1) @binding(0) var<uniform> args: Args;

fn logit(row: vec3<u32>, mask_row: vec3<u32>, slope: f32, column: u32) -> f32 {
    var value: f32 = load_x(vec4<u32>(column, row)) * args.scale;
    if HAS_mask {
        value += slope * load_mask(vec4<u32>(column, mask_row));
    }
    return max(value, LOWEST);
}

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
    let mask_row: vec3<u32> = row % tensors.mask.shape.yzw;
    let slope: f32 = slope_of(row.y, tensors.x.shape.z);
    let sink: f32 = load_sinks(vec4<u32>(row.y, 0u, 0u, 0u));

    // Subtracting the largest logit keeps every exponential from overflowing.
    var peak: f32 = select(LOWEST, sink, HAS_sinks);
    for (var column: u32 = lane; column < width; column += LANES) {
        peak = max(peak, logit(row, mask_row, slope, column));
    }
    peak = reduce(MAX, lane, peak);

    var sum: f32 = 0.0;
    for (var term: u32 = lane; term < width; term += LANES) {
        sum += exp(logit(row, mask_row, slope, term) - peak);
    }
    sum = reduce(SUM, lane, sum);
    if HAS_sinks {
        sum += exp(sink - peak);
    }

    for (var column: u32 = lane; column < width; column += LANES) {
        store(vec4<u32>(column, row), exp(logit(row, mask_row, slope, column) - peak) / sum);
    }
}
