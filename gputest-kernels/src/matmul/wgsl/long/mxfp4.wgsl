// The exponent of the scale, and the nibbles.

const LEVELS: vec4<u32> = DOUBLED_FP4_LEVELS;

struct Piece {
    exponent: Word,
    nibbles: Vector,
}

fn a_fetch(row: u32, piece: u32) -> Piece {
    let block: u32 = block_start(row, piece);
    return Piece(fetch_word(block, 1u), fetch_vector(block + 1u));
}

fn a_scale(bits: Piece) -> f32 {
    return 0.5 * bitcast<f32>((word_in(bits.exponent) & 0xffu) << 23u);
}
