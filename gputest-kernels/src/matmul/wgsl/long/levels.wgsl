// For types whose nibbles choose among the 16 signed bytes of LEVELS. Looking those up in workgroup
// memory takes less than half of the instructions that selecting among registers does.

var<workgroup> a_levels: array<f32, 16>;

fn a_prepare(lane: u32) {
    if lane < 16u {
        a_levels[lane] = f32(extractBits(bitcast<i32>(LEVELS[lane / 4u]), lane % 4u * 8u, 8u));
    }
    workgroupBarrier();
}

fn a_quad(bits: Piece, q: u32) -> vec4<f32> {
    let shifts: vec4<u32> = vec4<u32>(0u, 8u, 16u, 24u) + q % 2u * 4u;
    let codes: vec4<u32> = (vec4<u32>(words_in(bits.nibbles)[q / 2u]) >> shifts) & vec4<u32>(0xfu);
    return vec4<f32>(a_levels[codes.x], a_levels[codes.y], a_levels[codes.z], a_levels[codes.w]);
}
