// Any quantized type, through the decoder that the other ops use. A piece is decoded as it is fetched.

@group(0) @binding(0) var<storage, read> a: array<u32>;

alias Piece = array<vec4<f32>, QUADS>;

fn a_fetch(row: u32, piece: u32) -> Piece {
    var quads: Piece;
    for (var q: u32 = 0u; q < QUADS; q++) { // unroll
        quads[q] = a_decoded(row, a_place(piece, q) * 4u);
    }
    return quads;
}

fn a_quad(bits: Piece, q: u32) -> vec4<f32> {
    return bits[q];
}

fn a_scale(bits: Piece) -> f32 {
    return 1.0;
}

fn a_place(piece: u32, q: u32) -> u32 {
    return piece * QUADS + q;
}

