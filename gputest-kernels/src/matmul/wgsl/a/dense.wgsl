// f32, f16 or bf16 in rows of whole, aligned pieces, 16 bytes at a time.

@group(0) @binding(0) var<storage, read> a: array<vec4<u32>>;

const VECTOR_QUADS: u32 = QUADS / VECTORS;

alias Piece = array<vec4<u32>, VECTORS>;

fn a_fetch(row: u32, piece: u32) -> Piece {
    var bits: Piece;
    for (var v: u32 = 0u; v < VECTORS; v++) { // unroll
        bits[v] = a[row / (4u * VECTOR_QUADS) + piece * VECTORS + v];
    }
    return bits;
}

fn a_quad(bits: Piece, q: u32) -> vec4<f32> {
    let vector: vec4<u32> = bits[q / VECTOR_QUADS];
    if A_FORMAT == F32 {
        return bitcast<vec4<f32>>(vector);
    }
    let words: vec2<u32> = select(vector.xy, vector.zw, q % 2u == 1u);
    return vec4<f32>(widen_pair(words.x, A_FORMAT), widen_pair(words.y, A_FORMAT));
}

fn a_scale(bits: Piece) -> f32 {
    return 1.0;
}

fn a_place(piece: u32, q: u32) -> u32 {
    return piece * QUADS + q;
}
