fn INPUT_decode(block: u32, i: u32) -> vec4<f32> {
    let table: vec3<u32> = vec3(INPUT_word(block + 4u), INPUT_word(block + 8u), INPUT_word(block + 12u));
    let factors: vec2<f32> = unpack2x16float(INPUT_word(block)) * six_bit_pair(table, i / 32u);
    let fifth: vec4<u32> = INPUT_striped(block + 16u, 32u, 1u, i);
    return factors.x * vec4<f32>(INPUT_striped(block + 48u, 32u, 4u, i) + 16u * fifth) - factors.y;
}
