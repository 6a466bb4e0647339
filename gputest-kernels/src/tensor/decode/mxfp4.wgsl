fn INPUT_decode(block: u32, i: u32) -> vec4<f32> {
    // The table holds twice each float, so the scale is halved.
    let scale: f32 = 0.5 * bitcast<f32>(INPUT_byte(block) << 23u);
    return scale * levels(DOUBLED_FP4_LEVELS, INPUT_striped(block + 1u, 16u, 4u, i));
}
