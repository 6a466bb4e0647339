// A scale, the upper and then the low bits of eight groups' scales, and each group's nibbles.

const LEVELS: vec4<u32> = UNEVEN_LEVELS;

struct Piece {
    head: Word,
    low_bits: Word,
    nibbles: Vector,
    group: u32,
}

fn a_fetch(row: u32, piece: u32) -> Piece {
    let block: u32 = block_start(row, piece);
    let group: u32 = piece % 8u;
    return Piece(fetch_word(block, 4u), fetch_word(block + 4u, 4u), fetch_vector(block + 8u + 16u * group), group);
}

fn a_scale(bits: Piece) -> f32 {
    let low: u32 = (word_in(bits.low_bits) >> (4u * bits.group)) % 16u;
    let high: u32 = (word_in(bits.head) >> (16u + 2u * bits.group)) % 4u;
    return unpack2x16float(word_in(bits.head)).x * (f32(low + 16u * high) - 32.0);
}
