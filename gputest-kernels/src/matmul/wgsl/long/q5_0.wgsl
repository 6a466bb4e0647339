// A scale, the fifth bits and the nibbles.

struct Piece {
    scale: Word,
    fifths: Word,
    nibbles: Vector,
}

fn a_fetch(row: u32, piece: u32) -> Piece {
    let block: u32 = block_start(row, piece);
    return Piece(fetch_word(block, 2u), fetch_word(block + 2u, 4u), fetch_vector(block + 6u));
}

fn a_quad(bits: Piece, q: u32) -> vec4<f32> {
    return five_bit_quad(bits.nibbles, bits.fifths, q, 16.0);
}

fn a_scale(bits: Piece) -> f32 {
    return unpack2x16float(word_in(bits.scale)).x;
}
