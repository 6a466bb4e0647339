// A scale and 32 signed bytes.

const BLOCK_PIECES: u32 = 8u / QUADS;

struct Piece {
    scale: u32,
    bytes: Run,
}

fn a_fetch(row: u32, piece: u32) -> Piece {
    let block: u32 = row + piece / BLOCK_PIECES * 17u;
    return Piece(a[block / 2u], run_at(block + 1u + piece % BLOCK_PIECES * 2u * WORDS));
}

fn a_quad(bits: Piece, q: u32) -> vec4<f32> {
    // Flipping its sign bit adds 128 to a byte.
    return byte_fields(run_word(bits.bytes, q) ^ 0x80808080u, 0u, 8u, 128.0);
}

fn a_scale(bits: Piece) -> f32 {
    return half_of(bits.scale, !bits.bytes.odd);
}

fn a_place(piece: u32, q: u32) -> u32 {
    return piece * QUADS + q;
}
