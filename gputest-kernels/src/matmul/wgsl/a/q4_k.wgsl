// Two scales, a table of 6-bit scales and minimums, and four runs of 32 bytes. A run's low nibbles
// are one group and its high nibbles the next. A word gives two quads.

const BLOCK_PIECES: u32 = 64u / QUADS;

struct Piece {
    head: vec4<u32>,
    nibbles: vec4<u32>,
    // Of the block's 32 words of nibbles.
    first: u32,
}

fn a_fetch(row: u32, piece: u32) -> Piece {
    let block: u32 = piece / BLOCK_PIECES * 9u;
    let first: u32 = piece % BLOCK_PIECES * WORDS;
    return Piece(a_vector(row, block), a_vector(row, block + 1u + first / 4u), first);
}

fn a_quad(bits: Piece, q: u32) -> vec4<f32> {
    // The scales and the minimums of four groups, a byte each.
    let early: vec2<u32> = bits.head.yz & vec2<u32>(0x3f3f3f3fu);
    let late: vec2<u32> = (vec2<u32>(bits.head.w, bits.head.w >> 4u) & vec2<u32>(0x0f0f0f0fu))
        | ((bits.head.yz >> vec2<u32>(2u)) & vec2<u32>(0x30303030u));
    let pair: vec2<u32> = select(early, late, bits.first >= 16u) >> vec2<u32>((bits.first & 8u) * 2u);
    let group: vec2<u32> = (pair >> vec2<u32>(q % 2u * 8u)) & vec2<u32>(0xffu);
    let factors: vec2<f32> = unpack2x16float(bits.head.x) * vec2<f32>(group);

    let word: u32 = bits.nibbles[bits.first % 4u + q / 2u];
    let nibbles: vec4<f32> = byte_fields(word, q % 2u * 4u, 4u, 0.0);
    return fma(nibbles, vec4<f32>(factors.x), vec4<f32>(-factors.y));
}

fn a_scale(bits: Piece) -> f32 {
    return 1.0;
}

fn a_place(piece: u32, q: u32) -> u32 {
    let word: u32 = piece * WORDS;
    return word / 8u * 16u + word % 8u + q / 2u + q % 2u * 8u;
}
