// With cooperative matrices of SIDE by SIDE: operands in f16, sums in f32.
//
// `pack` rounds B once, into whole matrices in the order in which they are read. In `multiply`, each
// subgroup keeps BLOCK_M by BLOCK_N matrices of sums. The subgroups share the tile's rows of A, which
// are decoded into workgroup memory, and each has rows of B to itself, which go straight to registers.
// Both are loaded a step ahead.

// By batch, tile, step, slice of SIDE along k, and row. These are one buffer.
@group(0) @binding(5) var<storage, read_write> packing: array<vec4<f16>>;
@group(0) @binding(6) var<storage, read> packed: array<vec4<f16>>;

const SLICE_QUADS: u32 = SIDE / 4u;
const PARTS: u32 = TILE_N / (BLOCK_N * SIDE);

// wgpu clamps each index that is not a constant, which costs a register and keeps neighbouring stores
// apart. So rows are grouped by the load that fills them, and quads in pairs.
const BAND: u32 = min(THREADS / ROW_PIECES, TILE_M);
// In quads. The padding spreads a matrix's rows over the memory banks.
const PITCH: u32 = DEPTH + 2u;
alias Row = array<array<vec4<f16>, 2>, PITCH / 2u>;

var<workgroup> a_stage: array<array<Row, BAND>, A_LOADS>;

@compute @workgroup_size(THREADS)
fn pack(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
) {
    let index: u32 = workgroup_index(group, groups);
    let at: vec4<u32> = coordinates(index, vec4<u32>(args.steps, args.jobs.yz, 1u));
    if at.w > 0u {
        return;
    }
    let job: Job = Job(vec2<u32>(0u, at.y * TILE_N), at.z, 0u, 0u, b_start(at.z));
    for (var load: u32 = 0u; load < B_LOADS; load++) { // unroll
        let quad: vec2<u32> = turn(lane, load, DEPTH);
        if quad.x < TILE_N {
            let row: u32 = (index * SLICES + quad.y / SLICE_QUADS) * TILE_N + quad.x;
            let values: vec4<f32> = b_quad_in_slot(b_row(job, quad.x), at.x * DEPTH + quad.y);
            packing[row * SLICE_QUADS + quad.y % SLICE_QUADS] = vec4<f16>(values);
        }
    }
}

// Where a step's first slice has this row of the job's tile.
fn packed_row(job: Job, row: u32, step: u32) -> u32 {
    let tile: u32 = job.batch * args.jobs.y + job.corner.y / TILE_N;
    return (tile * args.steps + min(step, args.steps - 1u)) * TILE_N * DEPTH + row * SLICE_QUADS;
}

// The output's rows run along m, so B is the left operand.
@compute @workgroup_size(THREADS)
fn multiply(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
    @builtin(subgroup_id) subgroup: u32,
) {
    // naga takes no function's result for uniform, which a branch before a matrix must be.
    let index: u32 = group.y * groups.x + group.x;
    if index >= args.jobs.x * args.jobs.y * args.jobs.z * args.jobs.w {
        return;
    }
    a_prepare(lane);
    let job: Job = job_at(index);
    // If the driver chose narrow subgroups, the surplus ones repeat a part.
    let own: u32 = subgroup % PARTS * SIDE;
    let steps: vec2<u32> = steps_of(job);

    var totals: array<array<Sums, BLOCK_M>, BLOCK_N>;
    var a_next: array<Piece, A_LOADS> = a_fetch_step(job, lane, steps.x);
    var left: array<array<Left, BLOCK_N>, SLICES>;
    let b_first: u32 = packed_row(job, own, steps.x);
    for (var slice: u32 = 0u; slice < SLICES; slice++) { // unroll
        for (var j: u32 = 0u; j < BLOCK_N; j++) { // unroll
            let offset: u32 = (slice * TILE_N + j * PARTS * SIDE) * SLICE_QUADS;
            left[slice][j] = coopLoadT<Left>(&packed[b_first + offset], SLICE_QUADS);
        }
    }

    for (var step: u32 = steps.x; step < steps.y; step++) {
        for (var load: u32 = 0u; load < A_LOADS; load++) { // unroll
            let at: vec2<u32> = turn(lane, 0u, ROW_PIECES);
            if at.x < BAND {
                for (var q: u32 = 0u; q < QUADS; q++) { // unroll
                    let pair: u32 = at.y * (QUADS / 2u) + q / 2u;
                    a_stage[load][at.x][pair][q % 2u] = vec4<f16>(a_values(a_next[load], q));
                }
            }
        }
        a_next = a_fetch_step(job, lane, step + 1u);
        workgroupBarrier();

        let b_next: u32 = packed_row(job, own, step + 1u);
        for (var slice: u32 = 0u; slice < SLICES; slice++) { // unroll
            var right: array<Right, BLOCK_M>;
            for (var i: u32 = 0u; i < BLOCK_M; i++) { // unroll
                let corner = &a_stage[i * SIDE / BAND][i * SIDE % BAND][slice * SLICE_QUADS / 2u][0];
                right[i] = coopLoad<Right>(corner, PITCH);
            }
            for (var j: u32 = 0u; j < BLOCK_N; j++) { // unroll
                for (var i: u32 = 0u; i < BLOCK_M; i++) { // unroll
                    totals[j][i] = coopMultiplyAdd(left[slice][j], right[i], totals[j][i]);
                }
                let offset: u32 = (slice * TILE_N + j * PARTS * SIDE) * SLICE_QUADS;
                left[slice][j] = coopLoadT<Left>(&packed[b_next + offset], SLICE_QUADS);
            }
        }
        workgroupBarrier();
    }

    for (var j: u32 = 0u; j < BLOCK_N; j++) { // unroll
        for (var i: u32 = 0u; i < BLOCK_M; i++) { // unroll
            // naga 31 panics at arguments that are computed within the call.
            let total: Sums = totals[j][i];
            let corner = &sums[sum_index(job, vec2<u32>(i * SIDE, own + j * PARTS * SIDE))];
            let stride: u32 = args.padded.x;
            coopStoreT(total, corner, stride);
        }
    }
}
