// For the paths that stage DEPTH quads of each row at a step. Invocations take turns at the pieces
// of A's tile, row by row.

const ROW_PIECES: u32 = DEPTH / QUADS;

// The row and the column of an invocation's load, from a tile whose rows take `columns` loads.
fn turn(lane: u32, load: u32, columns: u32) -> vec2<u32> {
    return vec2<u32>(load * (THREADS / columns) + lane % THREADS / columns, lane % columns);
}

fn a_fetch_step(job: Job, lane: u32, step: u32) -> array<Piece, A_LOADS> {
    var bits: array<Piece, A_LOADS>;
    for (var load: u32 = 0u; load < A_LOADS; load++) { // unroll
        let at: vec2<u32> = turn(lane, load, ROW_PIECES);
        bits[load] = a_fetch(a_row(job, at.x), min(step * ROW_PIECES + at.y, args.pieces - 1u));
    }
    return bits;
}

fn a_values(bits: Piece, q: u32) -> vec4<f32> {
    return a_quad(bits, q) * a_scale(bits);
}
