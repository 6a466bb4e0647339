// A scale and 16 bytes, whose low nibbles are the block's first half. A word gives two quads.

@group(0) @binding(0) var<storage, read> a: array<vec4<u32>>;

const BLOCK_PIECES: u32 = 8u / QUADS;

// A block's 18 bytes always lie in two aligned vectors.
struct Piece {
    low: vec4<u32>,
    high: vec4<u32>,
    // In 16-bit halves.
    start: u32,
    // Of the block's four words of nibbles.
    first: u32,
}

fn a_fetch(row: u32, piece: u32) -> Piece {
    let start: u32 = row + piece / BLOCK_PIECES * 9u;
    return Piece(a[start / 8u], a[start / 8u + 1u], start, piece % BLOCK_PIECES * WORDS);
}

// The block's scale and its nibbles, moved down by four halves, two and one as its start requires.
struct Block {
    scale: u32,
    nibbles: vec4<u32>,
}

fn aligned(bits: Piece) -> Block {
    let by: vec3<bool> = (vec3<u32>(bits.start) & vec3<u32>(4u, 2u, 1u)) != vec3<u32>(0u);
    let front: vec4<u32> = select(bits.low, vec4<u32>(bits.low.zw, bits.high.xy), by.x);
    let back: vec2<u32> = select(bits.high.xy, bits.high.zw, by.x);
    let early: vec4<u32> = select(front, vec4<u32>(front.yzw, back.x), by.y);
    let late: vec4<u32> = vec4<u32>(early.yzw, select(back.x, back.y, by.y));
    let between: vec4<u32> = (early >> vec4<u32>(16u)) | (late << vec4<u32>(16u));
    return Block(select(early.x, early.x >> 16u, by.z), select(between, late, by.z));
}

fn a_quad(bits: Piece, q: u32) -> vec4<f32> {
    return byte_fields(aligned(bits).nibbles[bits.first + q / 2u], q % 2u * 4u, 4u, 8.0);
}

fn a_scale(bits: Piece) -> f32 {
    return unpack2x16float(aligned(bits).scale).x;
}

fn a_place(piece: u32, q: u32) -> u32 {
    return piece / BLOCK_PIECES * 8u + piece % BLOCK_PIECES * WORDS + q / 2u + q % 2u * 4u;
}
