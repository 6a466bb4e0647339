// The softmax of x * scale + mask * slope, a row for each workgroup.

struct Args {
    // The mask repeats along z and w.
    mask_shape: vec4<u32>,
    mask_strides: vec4<u32>,
    masked: u32,
    has_sinks: u32,
    scale: f32,
    max_bias: f32,
}

@group(0) @binding(3) var<storage, read> mask: array<mask_item>;
// For each head, a logit that takes its share of the sum and has no output.
@group(0) @binding(4) var<storage, read> sinks: array<f32>;
@group(0) @binding(5) var<uniform> args: Args;

const LOWEST: f32 = -1e30;

// ALiBi. Heads past the largest power of two take the slopes between those of the others.
fn slope_of(head: u32) -> f32 {
    let whole: u32 = 1u << firstLeadingBit(view.shape.z);
    let half_steps: u32 = select(2u * (head - whole) + 1u, 2u * (head + 1u), head < whole);
    return exp2(-args.max_bias * f32(half_steps) / f32(2u * whole));
}

fn logit(row: Row, mask_row: u32, slope: f32, column: u32) -> f32 {
    var value: f32 = load(row, column) * args.scale;
    if args.masked == 1u {
        value += slope * read_mask(mask_row + column);
    }
    return value;
}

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
    let mask_row: u32 = dot(at % args.mask_shape, args.mask_strides);
    let slope: f32 = slope_of(at.z);

    // Subtracting the largest logit keeps every exponential from overflowing.
    var peak: f32 = LOWEST;
    if args.has_sinks == 1u {
        peak = sinks[at.z];
    }
    for (var column: u32 = lane; column < width; column += LANES) {
        peak = max(peak, logit(row, mask_row, slope, column));
    }
    peak = reduce(MAX, lane, peak);

    var sum: f32 = 0.0;
    for (var term: u32 = lane; term < width; term += LANES) {
        sum += exp(logit(row, mask_row, slope, term) - peak);
    }
    sum = reduce(SUM, lane, sum);
    if args.has_sinks == 1u {
        sum += exp(sinks[at.z] - peak);
    }

    for (var column: u32 = lane; column < width; column += LANES) {
        store(row, column, exp(logit(row, mask_row, slope, column) - peak) / sum);
    }
}
