// A scale, an offset and the nibbles.

struct Piece {
    head: Word,
    nibbles: Vector,
}

fn a_fetch(row: u32, piece: u32) -> Piece {
    let block: u32 = block_start(row, piece);
    return Piece(fetch_word(block, 4u), fetch_vector(block + 4u));
}

fn a_quad(bits: Piece, q: u32) -> vec4<f32> {
    let factors: vec2<f32> = unpack2x16float(word_in(bits.head));
    return fma(byte_fields(words_in(bits.nibbles)[q / 2u], q % 2u * 4u, 4u, 0.0), factors.xxxx, factors.yyyy);
}

fn a_scale(bits: Piece) -> f32 {
    return 1.0;
}
