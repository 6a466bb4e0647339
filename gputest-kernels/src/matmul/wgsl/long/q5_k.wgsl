// Two scales, a table of 6-bit scales and minimums, the fifth bits and the nibbles.

struct Piece {
    head: Vector,
    fifths: Vector,
    nibbles: Vector,
    first_group: u32,
}

fn a_fetch(row: u32, piece: u32) -> Piece {
    let block: u32 = block_start(row, piece);
    let fifths: Vector = fetch_vector(block + 16u + piece % 2u * 16u);
    return Piece(fetch_vector(block), fifths, fetch_vector(block + 48u + piece % 8u * 16u), piece & 6u);
}

fn a_quad(bits: Piece, q: u32) -> vec4<f32> {
    let head: vec4<u32> = words_in(bits.head);
    let group: u32 = bits.first_group + q % 2u;
    let factors: vec2<f32> = unpack2x16float(head.x) * six_bit_pair(head.yzw, group);
    // The bits of the two groups stand at 4 and 5.
    let fifths: u32 = words_in(bits.fifths)[q / 2u] >> bits.first_group << 4u;
    let low: u32 = (words_in(bits.nibbles)[q / 2u] >> (q % 2u * 4u)) & 0x0f0f0f0fu;
    let quants: vec4<f32> = byte_fields(low | ((fifths >> (q % 2u)) & 0x10101010u), 0u, 5u, 0.0);
    return fma(quants, factors.xxxx, -factors.yyyy);
}
