// A scale and a minimum for each of 16 groups, the pairs of bits, and two scales for all those.

struct Piece {
    groups: Word,
    pairs: Vector,
    scales: Word,
    // Of the block's eight.
    piece: u32,
}

fn a_fetch(row: u32, piece: u32) -> Piece {
    let block: u32 = block_start(row, piece);
    let pairs: Vector = fetch_vector(block + 16u + (piece & 4u) * 8u + piece % 2u * 16u);
    return Piece(fetch_word(block + (piece & 6u) * 2u, 4u), pairs, fetch_word(block + 80u, 4u), piece % 8u);
}

fn a_quad(bits: Piece, q: u32) -> vec4<f32> {
    let group: u32 = word_in(bits.groups) >> (bits.piece % 2u * 8u + q % 2u * 16u);
    let factors: vec2<f32> = unpack2x16float(word_in(bits.scales)) * vec2<f32>(vec2<u32>(group, group / 16u) % 16u);
    let pairs: u32 = words_in(bits.pairs)[q / 2u] >> ((bits.piece & 2u) * 2u);
    return fma(byte_fields(pairs, q % 2u * 2u, 2u, 0.0), factors.xxxx, -factors.yyyy);
}
