fn INPUT_decode(block: u32, i: u32) -> vec4<f32> {
    let group: u32 = i / 16u;
    let low: u32 = (INPUT_byte(block + 96u + group % 8u) >> (group / 8u * 4u)) % 16u;
    let high: u32 = (INPUT_byte(block + 104u + group % 4u) >> (group / 4u * 2u)) % 4u;
    let scale: f32 = INPUT_half(block + 108u) * (f32(low + 16u * high) - 32.0);
    let third: vec4<u32> = INPUT_striped(block, 32u, 1u, i);
    return scale * (vec4<f32>(INPUT_striped(block + 32u, 32u, 2u, i) + 4u * third) - 4.0);
}
