// f32, f16 or bf16 with any strides and any k, an element at a time.

@group(0) @binding(0) var<storage, read> a: array<u32>;

alias Piece = array<vec4<f32>, QUADS>;

fn a_element(row: u32, l: u32) -> f32 {
    let index: u32 = row + min(l, args.k - 1u) * args.a_strides.x;
    return select(0.0, widen(a[word_of(index, A_FORMAT)], index, A_FORMAT), l < args.k);
}

fn a_fetch(row: u32, piece: u32) -> Piece {
    var quads: Piece;
    for (var q: u32 = 0u; q < QUADS; q++) { // unroll
        let l: u32 = a_place(piece, q) * 4u;
        quads[q] = vec4<f32>(
            a_element(row, l),
            a_element(row, l + 1u),
            a_element(row, l + 2u),
            a_element(row, l + 3u),
        );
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
