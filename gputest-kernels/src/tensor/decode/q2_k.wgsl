fn INPUT_decode(block: u32, i: u32) -> vec4<f32> {
    let group: u32 = INPUT_byte(block + i / 16u);
    let scale: f32 = INPUT_half(block + 80u) * f32(group % 16u);
    let minimum: f32 = INPUT_half(block + 82u) * f32(group / 16u);
    return scale * vec4<f32>(INPUT_striped(block + 16u, 32u, 2u, i)) - minimum;
}
