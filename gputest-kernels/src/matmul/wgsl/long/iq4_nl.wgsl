// A scale and the nibbles.

const LEVELS: vec4<u32> = UNEVEN_LEVELS;

struct Piece {
    scale: Word,
    nibbles: Vector,
}

fn a_fetch(row: u32, piece: u32) -> Piece {
    let block: u32 = block_start(row, piece);
    return Piece(fetch_word(block, 2u), fetch_vector(block + 2u));
}

fn a_scale(bits: Piece) -> f32 {
    return unpack2x16float(word_in(bits.scale)).x;
}
