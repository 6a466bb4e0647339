// The third bits, the pairs of bits, the low and then the upper bits of 16 groups' scales, and a
// scale for all those.

struct Piece {
    thirds: Vector,
    pairs: Vector,
    low_bits: Word,
    high_bits: Word,
    scale: Word,
    // Of the block's eight.
    piece: u32,
}

fn a_fetch(row: u32, piece: u32) -> Piece {
    let block: u32 = block_start(row, piece);
    return Piece(
        fetch_vector(block + piece % 2u * 16u),
        fetch_vector(block + 32u + (piece & 4u) * 8u + piece % 2u * 16u),
        fetch_word(block + 96u + (piece & 2u) * 2u, 4u),
        fetch_word(block + 104u, 4u),
        fetch_word(block + 108u, 2u),
        piece % 8u,
    );
}

fn a_quad(bits: Piece, q: u32) -> vec4<f32> {
    let byte: u32 = bits.piece % 2u * 8u + q % 2u * 16u;
    let low: u32 = (word_in(bits.low_bits) >> (byte + (bits.piece & 4u))) % 16u;
    let high: u32 = (word_in(bits.high_bits) >> (byte + (bits.piece & 6u))) % 4u;
    let factor: f32 = unpack2x16float(word_in(bits.scale)).x * (f32(low + 16u * high) - 32.0);

    // Each of the two groups' third bits goes just above its pair.
    let pairs: u32 = words_in(bits.pairs)[q / 2u] >> ((bits.piece & 2u) * 2u);
    let thirds: u32 = words_in(bits.thirds)[q / 2u] >> (bits.piece & 6u) << (2u + q % 2u);
    let mask: u32 = 0x03030303u << (q % 2u * 2u);
    return factor * byte_fields((pairs & mask) | (thirds & ~mask), q % 2u * 2u, 3u, 4.0);
}
