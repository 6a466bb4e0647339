// Low nibbles, pairs of upper bits, 16 signed scales, and a scale for them all. A piece is 16 bytes of
// nibbles, whose two groups are 64 values apart.

struct Piece {
    nibbles: Vector,
    pairs: Vector,
    groups: array<Word, 2>,
    scale: Word,
    // Of the block's eight.
    piece: u32,
}

fn a_fetch(row: u32, piece: u32) -> Piece {
    let block: u32 = block_start(row, piece);
    let groups: u32 = block + 192u + (piece & 4u) * 2u + (piece & 2u);
    return Piece(
        fetch_vector(block + piece % 8u * 16u),
        fetch_vector(block + 128u + (piece & 4u) * 8u + piece % 2u * 16u),
        array<Word, 2>(fetch_word(groups, 2u), fetch_word(groups + 4u, 2u)),
        fetch_word(block + 208u, 2u),
        piece % 8u,
    );
}

fn a_quad(bits: Piece, q: u32) -> vec4<f32> {
    let group: i32 = bitcast<i32>(word_in(bits.groups[q % 2u]) << (24u - bits.piece % 2u * 8u)) >> 24u;
    let factor: f32 = unpack2x16float(word_in(bits.scale)).x * f32(group);
    let low: u32 = words_in(bits.nibbles)[q / 2u] >> (q % 2u * 4u);
    let high: u32 = words_in(bits.pairs)[q / 2u] >> (bits.piece & 2u) << (4u - q % 2u * 4u);
    return factor * byte_fields((low & 0x0f0f0f0fu) | (high & 0xf0f0f0f0u), 0u, 6u, 32.0);
}

fn a_scale(bits: Piece) -> f32 {
    return 1.0;
}

fn a_place(piece: u32, q: u32) -> u32 {
    return piece / 4u * 32u + piece % 4u * 4u + q / 2u + q % 2u * 16u;
}
