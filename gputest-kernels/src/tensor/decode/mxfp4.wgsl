fn INPUT_decode(block: u32, i: u32) -> vec4<f32> {
    // The table holds twice each float, so the scale is halved.
    let doubled: vec4<u32> = vec4<u32>(0x03020100u, 0x0c080604u, 0xfdfeff00u, 0xf4f8fafcu);
    let scale: f32 = 0.5 * bitcast<f32>(INPUT_byte(block) << 23u);
    return scale * levels(doubled, INPUT_striped(block + 1u, 16u, 4u, i));
}
