// Rotary position embedding. Each invocation rotates one pair of a head's elements, or copies two
// that lie past the rotated width. `T` is the element type.

struct Args {
    // Head size, heads, tokens and batch.
    shape: vec4<u32>,
    x_strides: vec4<u32>,
    // Half of the rotated width.
    pairs: u32,
    // 0 pairs neighbours; 1 pairs each element of the first half with its twin in the second.
    neox: u32,
    // Pair i turns by first_rate * exp2(i * log2_ratio) whole turns for each position.
    first_rate: f32,
    log2_ratio: f32,
    magnitude: f32,
}

@group(0) @binding(0) var<storage, read> x: array<T>;
@group(0) @binding(1) var<storage, read> positions: array<u32>;
@group(0) @binding(2) var<storage, read> factors: array<f32>;
@group(0) @binding(3) var<storage, read_write> out: array<T>;
@group(0) @binding(4) var<uniform> args: Args;

const WORKGROUP: u32 = 64u;
const TAU: f32 = 6.283185307179586;

@compute @workgroup_size(WORKGROUP)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
) {
    let index: u32 = 2u * (workgroup_index(group, groups) * WORKGROUP + lane);
    let at: vec4<u32> = coordinates(index, args.shape);
    if at.w >= args.shape.w {
        return;
    }
    let x_head: u32 = dot(at.yzw, args.x_strides.yzw);
    let out_head: u32 = index - at.x;
    let pair: u32 = at.x / 2u;
    if pair >= args.pairs {
        out[index] = x[x_head + at.x];
        out[index + 1u] = x[x_head + at.x + 1u];
        return;
    }

    let rate: f32 = args.first_rate * exp2(f32(pair) * args.log2_ratio) / factors[pair];
    let turns: f32 = f32(positions[at.z]) * rate;
    // WGSL bounds the error of sin and cos only between -pi and pi.
    let angle: f32 = (turns - round(turns)) * TAU;
    let c: f32 = cos(angle) * args.magnitude;
    let s: f32 = sin(angle) * args.magnitude;

    let first: u32 = select(at.x, pair, args.neox == 1u);
    let second: u32 = first + select(1u, args.pairs, args.neox == 1u);
    let x0: f32 = f32(x[x_head + first]);
    let x1: f32 = f32(x[x_head + second]);
    out[out_head + first] = T(x0 * c - x1 * s);
    out[out_head + second] = T(x0 * s + x1 * c);
}
