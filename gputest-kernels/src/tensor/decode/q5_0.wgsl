fn INPUT_decode(block: u32, i: u32) -> vec4<f32> {
    let fifth: vec4<u32> = single_bits(INPUT_word(block + 2u), i);
    let quants: vec4<u32> = INPUT_striped(block + 6u, 16u, 4u, i) + 16u * fifth;
    return INPUT_half(block) * (vec4<f32>(quants) - 16.0);
}
