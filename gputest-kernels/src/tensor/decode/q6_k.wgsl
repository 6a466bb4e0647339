fn INPUT_decode(block: u32, i: u32) -> vec4<f32> {
    let group: f32 = signed_bytes(vec4<u32>(INPUT_byte(block + 192u + i / 16u))).x;
    let high: vec4<u32> = INPUT_striped(block + 128u, 32u, 2u, i);
    let quants: vec4<u32> = INPUT_striped(block, 64u, 4u, i) + 16u * high;
    return INPUT_half(block + 208u) * group * (vec4<f32>(quants) - 32.0);
}
