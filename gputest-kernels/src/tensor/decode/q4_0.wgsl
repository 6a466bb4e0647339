fn INPUT_decode(block: u32, i: u32) -> vec4<f32> {
    return INPUT_half(block) * (vec4<f32>(INPUT_striped(block + 2u, 16u, 4u, i)) - 8.0);
}
