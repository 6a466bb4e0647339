fn INPUT_decode(block: u32, i: u32) -> vec4<f32> {
    let group: u32 = i / 32u;
    let low: u32 = (INPUT_word(block + 4u) >> (4u * group)) % 16u;
    let high: u32 = (INPUT_word(block) >> (16u + 2u * group)) % 4u;
    let scale: f32 = INPUT_half(block) * (f32(low + 16u * high) - 32.0);
    return scale * levels(UNEVEN_LEVELS, INPUT_striped(block + 8u, 16u, 4u, i));
}
