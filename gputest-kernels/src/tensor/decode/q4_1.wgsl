fn INPUT_decode(block: u32, i: u32) -> vec4<f32> {
    let quants: vec4<u32> = INPUT_striped(block + 4u, 16u, 4u, i);
    return INPUT_half(block) * vec4<f32>(quants) + INPUT_half(block + 2u);
}
