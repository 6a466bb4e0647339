fn INPUT_decode(block: u32, i: u32) -> vec4<f32> {
    return INPUT_half(block) * signed_bytes(fields(INPUT_word(block + 2u + i), 0u, 8u));
}
