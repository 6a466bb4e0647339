// Low nibbles, pairs of upper bits, 16 signed scales, and a scale for them all. A piece is the four
// quads, 32 values apart, that share a word of upper bits.

struct Piece {
    nibbles: array<Run, 2>,
    upper: Run,
    scales: array<Run, 2>,
    scale: u32,
    // Whether it lies in the second 16 of each 32 values.
    late: bool,
}

fn a_fetch(row: u32, piece: u32) -> Piece {
    let block: u32 = row + piece / 16u * 105u;
    let side: u32 = piece / 8u % 2u;
    let column: u32 = block + piece % 8u * 2u;
    return Piece(
        array<Run, 2>(run_at(column + side * 32u), run_at(column + side * 32u + 16u)),
        run_at(column + 64u + side * 16u),
        array<Run, 2>(run_at(block + 96u + side * 4u), run_at(block + 98u + side * 4u)),
        a[(block + 104u) / 2u],
        piece % 8u >= 4u,
    );
}

fn a_quad(bits: Piece, q: u32) -> vec4<f32> {
    let low: u32 = (run_word(bits.nibbles[q % 2u], 0u) >> (q / 2u * 4u)) & 0x0f0f0f0fu;
    let high: u32 = (run_word(bits.upper, 0u) >> (q * 2u)) & 0x03030303u;
    let above: u32 = 24u - q % 2u * 16u - u32(bits.late) * 8u;
    let group: i32 = bitcast<i32>(run_word(bits.scales[q / 2u], 0u) << above) >> 24u;
    let factor: f32 = half_of(bits.scale, bits.upper.odd) * f32(group);
    return byte_fields(low | (high << 4u), 0u, 6u, 32.0) * factor;
}

fn a_scale(bits: Piece) -> f32 {
    return 1.0;
}

fn a_place(piece: u32, q: u32) -> u32 {
    return piece / 8u * 32u + q * 8u + piece % 8u;
}
