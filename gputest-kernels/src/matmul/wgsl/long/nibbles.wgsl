// For pieces with 16 bytes of nibbles, whose low ones are the first 16 values. A word gives two quads.

fn a_place(piece: u32, q: u32) -> u32 {
    return piece * 8u + q / 2u + q % 2u * 4u;
}

// A quad's nibbles, each with its bit from the word of fifth bits, less `zero`.
fn five_bit_quad(nibbles: Vector, fifths: Word, q: u32, zero: f32) -> vec4<f32> {
    let low: u32 = (words_in(nibbles)[q / 2u] >> (q % 2u * 4u)) & 0x0f0f0f0fu;
    // The product has a copy of the four bits for each byte.
    let high: u32 = ((word_in(fifths) >> (4u * a_place(0u, q))) & 0xfu) * 0x02040810u;
    return byte_fields(low | (high & 0x10101010u), 0u, 5u, zero);
}
