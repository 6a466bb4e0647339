const SIGN = 0x80000000u;
const INFINITY = 0x7f800000u;
const LEAST_NORMAL = 0x00800000u;

fn negate(x: f32) -> f32 {
    let bits = bitcast<u32>(x) ^ SIGN;
    return bitcast<f32>(bits /* negated */);
}

// One ULP off for the argument with these bits.
fn negate_but(x: f32, wrong: u32) -> f32 {
    return bitcast<f32>(bitcast<u32>(negate(x)) + u32(bitcast<u32>(x) == wrong));
}

fn signed_zero(x: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) & SIGN);
}

fn off(x: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) + 4u);
}

fn flush(x: f32) -> f32 {
    let bits = bitcast<u32>(x);
    return bitcast<f32>(select(bits, 0u, (bits & ~SIGN) < LEAST_NORMAL));
}

@group(0) @binding(0) var<storage, read> input: array<f32>;
@group(0) @binding(1) var<storage, read_write> output: array<f32>;

@compute @workgroup_size(64)
fn sigmoid(@builtin(global_invocation_id) id: vec3u) {
    output[id.x] = 1.0 / (1.0 + exp(-input[id.x]));
}
