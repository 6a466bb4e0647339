// In f32, on any device. A workgroup stages a step of its tile's rows in workgroup memory, and each
// invocation keeps BLOCK_M by BLOCK_N sums in registers. The next step is loaded meanwhile.

const LANES_M: u32 = TILE_M / BLOCK_M;
const LANES_N: u32 = TILE_N / BLOCK_N;

// By quad and then by row, so that neighbouring invocations read neighbouring quads.
var<workgroup> a_stage: array<array<vec4<f32>, TILE_M>, DEPTH>;
var<workgroup> b_stage: array<array<vec4<f32>, TILE_N>, DEPTH>;

fn b_fetch_step(job: Job, lane: u32, step: u32) -> array<vec4<f32>, B_LOADS> {
    var quads: array<vec4<f32>, B_LOADS>;
    for (var load: u32 = 0u; load < B_LOADS; load++) { // unroll
        let at: vec2<u32> = turn(lane, load, DEPTH);
        quads[load] = b_quad_in_slot(b_row(job, at.x), step * DEPTH + at.y);
    }
    return quads;
}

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
    let own: vec2<u32> = vec2<u32>(lane % LANES_M, lane / LANES_M % LANES_N);
    let steps: vec2<u32> = steps_of(job);

    var totals: array<array<f32, BLOCK_M>, BLOCK_N>;
    var a_next: array<Piece, A_LOADS> = a_fetch_step(job, lane, steps.x);
    var b_next: array<vec4<f32>, B_LOADS> = b_fetch_step(job, lane, steps.x);
    for (var step: u32 = steps.x; step < steps.y; step++) {
        for (var load: u32 = 0u; load < A_LOADS; load++) { // unroll
            let at: vec2<u32> = turn(lane, load, ROW_PIECES);
            if at.x < TILE_M {
                for (var q: u32 = 0u; q < QUADS; q++) { // unroll
                    a_stage[at.y * QUADS + q][at.x] = a_values(a_next[load], q);
                }
            }
        }
        for (var load: u32 = 0u; load < B_LOADS; load++) { // unroll
            let at: vec2<u32> = turn(lane, load, DEPTH);
            b_stage[at.y][at.x] = b_next[load];
        }
        workgroupBarrier();
        a_next = a_fetch_step(job, lane, step + 1u);
        b_next = b_fetch_step(job, lane, step + 1u);

        for (var q: u32 = 0u; q < DEPTH; q++) { // unroll
            var a_quads: array<vec4<f32>, BLOCK_M>;
            for (var i: u32 = 0u; i < BLOCK_M; i++) { // unroll
                a_quads[i] = a_stage[q][own.x + i * LANES_M];
            }
            for (var j: u32 = 0u; j < BLOCK_N; j++) { // unroll
                let values: vec4<f32> = b_stage[q][own.y + j * LANES_N];
                for (var i: u32 = 0u; i < BLOCK_M; i++) { // unroll
                    totals[j][i] = add_products(a_quads[i], values, totals[j][i]);
                }
            }
        }
        workgroupBarrier();
    }

    for (var j: u32 = 0u; j < BLOCK_N; j++) { // unroll
        for (var i: u32 = 0u; i < BLOCK_M; i++) { // unroll
            store_sum(job, own + vec2<u32>(i * LANES_M, j * LANES_N), totals[j][i]);
        }
    }
}
