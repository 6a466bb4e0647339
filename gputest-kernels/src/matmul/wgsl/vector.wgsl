// For a few rows of B. A workgroup's invocations share out the pieces of TILE_M rows of A, read each
// piece once, and add up their sums at the end.

const OUTPUTS: u32 = TILE_M * TILE_N;

var<workgroup> shares: array<array<f32, THREADS>, OUTPUTS>;

@compute @workgroup_size(THREADS)
fn multiply(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
) {
    let job: Job = job_at(workgroup_index(group, groups));
    if job.layer >= args.jobs.w {
        return;
    }
    a_prepare(lane);

    var totals: array<array<f32, TILE_M>, TILE_N>;
    // With AHEAD, a piece is loaded while the one before it is decoded.
    var next: array<Piece, TILE_M>;
    if AHEAD == 1u {
        for (var i: u32 = 0u; i < TILE_M; i++) { // unroll
            next[i] = a_fetch(a_row(job, i), min(lane, args.pieces - 1u));
        }
    }
    for (var piece: u32 = lane; piece < args.pieces; piece += THREADS) {
        var bits: array<Piece, TILE_M> = next;
        for (var i: u32 = 0u; i < TILE_M; i++) { // unroll
            if AHEAD == 1u {
                next[i] = a_fetch(a_row(job, i), min(piece + THREADS, args.pieces - 1u));
            } else {
                bits[i] = a_fetch(a_row(job, i), piece);
            }
        }
        // Before naga 31, a variable with no initializer keeps its value from the last round.
        var unscaled = array<array<f32, TILE_M>, TILE_N>();
        for (var q: u32 = 0u; q < QUADS; q++) { // unroll
            var b_quads: array<vec4<f32>, TILE_N>;
            for (var j: u32 = 0u; j < TILE_N; j++) { // unroll
                b_quads[j] = b_quad(b_row(job, j), a_place(piece, q));
            }
            for (var i: u32 = 0u; i < TILE_M; i++) { // unroll
                let values: vec4<f32> = a_quad(bits[i], q);
                for (var j: u32 = 0u; j < TILE_N; j++) { // unroll
                    unscaled[j][i] = add_products(values, b_quads[j], unscaled[j][i]);
                }
            }
        }
        for (var j: u32 = 0u; j < TILE_N; j++) { // unroll
            for (var i: u32 = 0u; i < TILE_M; i++) { // unroll
                totals[j][i] = fma(a_scale(bits[i]), unscaled[j][i], totals[j][i]);
            }
        }
    }

    for (var j: u32 = 0u; j < TILE_N; j++) { // unroll
        for (var i: u32 = 0u; i < TILE_M; i++) { // unroll
            shares[j * TILE_M + i][lane] = totals[j][i];
        }
    }
    workgroupBarrier();
    // ADDERS invocations shorten each output's shares, and the first of them finishes.
    let output: u32 = lane / ADDERS;
    let adder: u32 = lane % ADDERS;
    var total: f32 = 0.0;
    if output < OUTPUTS {
        for (var s: u32 = 0u; s < SHARES_EACH; s++) { // unroll
            total += shares[output][s * ADDERS + adder];
        }
        shares[output][adder] = total;
    }
    workgroupBarrier();
    if output < OUTPUTS && adder == 0u {
        total = 0.0;
        for (var s: u32 = 0u; s < ADDERS; s++) { // unroll
            total += shares[output][s];
        }
        store_sum(job, vec2<u32>(output % TILE_M, output / TILE_M), total);
    }
}
