// A scale and 16 bytes, whose low nibbles are the block's first half. A word gives two quads.

const BLOCK_PIECES: u32 = 8u / QUADS;

struct Piece {
    scale: u32,
    nibbles: Run,
}

fn a_fetch(row: u32, piece: u32) -> Piece {
    let block: u32 = (row + piece / BLOCK_PIECES) * 9u;
    return Piece(a[block / 2u], run_at(block + 1u + piece % BLOCK_PIECES * 2u * WORDS));
}

fn a_quad(bits: Piece, q: u32) -> vec4<f32> {
    let d: f32 = half_of(bits.scale, !bits.nibbles.odd);
    let low: u32 = q % 2u * 4u;
    let zero: f32 = f32(256u >> low) + 8.0;
    return fma(biased_fields(run_word(bits.nibbles, q / 2u), low, 4u), vec4<f32>(d), vec4<f32>(-zero * d));
}

fn a_place(piece: u32, q: u32) -> u32 {
    return piece / BLOCK_PIECES * 8u + piece % BLOCK_PIECES * WORDS + q / 2u + q % 2u * 4u;
}
