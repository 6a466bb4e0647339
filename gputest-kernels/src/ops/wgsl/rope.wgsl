// Rotary position embedding. Each invocation rotates one pair of a head's elements, or copies two
// that lie outside the rotated window. The axes are head size, heads, tokens and batch.

struct Args {
    // How many pairs in turn follow each of a token's four positions.
    sections: vec4<u32>,
    mode: u32,
    // The rotated window: where it starts, and half of its width.
    start: u32,
    pairs: u32,
    // Frequency i is exp2(i * log2_ratio) radians for each position.
    log2_ratio: f32,
    freq_scale: f32,
    // YaRN: how much of freq_scale is undone, in full up to pair ramp_start and then less and less.
    extrapolation: f32,
    ramp_start: f32,
    ramp_length: f32,
    magnitude: f32,
}

@group(1) @binding(0) var<uniform> args: Args;

const WORKGROUP: u32 = 128u;
const TAU: f32 = 6.283185307179586;

const NORMAL: u32 = 0u;
const VISION: u32 = 24u;
const INTERLEAVED: u32 = 40u;

// Which of a token's positions turns a pair, and at which frequency.
struct Turning {
    axis: u32,
    frequency: u32,
}

fn turning_of(pair: u32) -> Turning {
    let sector: u32 = pair % dot(args.sections, vec4<u32>(1u));
    if args.mode == INTERLEAVED {
        let axis: u32 = sector % 3u;
        return Turning(select(3u, axis, sector < 3u * args.sections[axis]), pair);
    }
    let sizes: vec3<u32> = args.sections.xyz;
    let ends: vec3<u32> = vec3<u32>(sizes.x, sizes.x + sizes.y, sizes.x + sizes.y + sizes.z);
    let passed: vec3<u32> = vec3<u32>(vec3<u32>(sector) >= ends);
    let in_section: u32 = sector - dot(passed, sizes);
    return Turning(passed.x + passed.y + passed.z, select(pair, in_section, args.mode == VISION));
}

@compute @workgroup_size(WORKGROUP)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
) {
    let index: u32 = 2u * (workgroup_index(group, groups) * WORKGROUP + lane);
    let at: vec4<u32> = coordinates(index, tensors.x.shape);
    if at.w >= tensors.x.shape.w {
        return;
    }
    let head: vec3<u32> = at.yzw;
    // Before the window, this wraps around.
    let pair: u32 = (at.x - args.start) / 2u;
    if pair >= args.pairs {
        let next: vec4<u32> = vec4<u32>(at.x + 1u, head);
        store(at, load_x(at));
        store(next, load_x(next));
        return;
    }

    var scale: f32 = args.freq_scale;
    var magnitude: f32 = args.magnitude;
    if args.extrapolation != 0.0 {
        let ramp: f32 = 1.0 - saturate((f32(pair) - args.ramp_start) / args.ramp_length);
        let undone: f32 = ramp * args.extrapolation;
        scale = scale * (1.0 - undone) + undone;
        magnitude *= 1.0 - 0.1 * log(args.freq_scale);
    }
    let turning: Turning = turning_of(pair);
    // There is one run of a position for each token, or four.
    let token: u32 = turning.axis * tensors.x.shape.z + at.z;
    let position: f32 = f32(load_positions(vec4<u32>(token, 0u, 0u, 0u)).x);
    let factor: f32 = select(1.0, load_factors(vec4<u32>(pair, 0u, 0u, 0u)), HAS_factors);
    let rate: f32 = scale * exp2(f32(turning.frequency) * args.log2_ratio) / factor;
    let turns: f32 = position * rate * (1.0 / TAU);
    // WGSL bounds the error of sin and cos only between -pi and pi.
    let angle: f32 = (turns - round(turns)) * TAU;
    let c: f32 = cos(angle) * magnitude;
    let s: f32 = sin(angle) * magnitude;

    let neighbours: bool = args.mode == NORMAL;
    let first: u32 = select(args.start + pair, at.x, neighbours);
    let second: u32 = first + select(args.pairs, 1u, neighbours);
    let x0: f32 = load_x(vec4<u32>(first, head));
    let x1: f32 = load_x(vec4<u32>(second, head));
    store(vec4<u32>(first, head), x0 * c - x1 * s);
    store(vec4<u32>(second, head), x0 * s + x1 * c);
}
