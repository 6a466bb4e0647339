// Attention with cooperative matrices of SIDE by SIDE: factors in f16, sums in f32.
//
// A row is one query of one head. In `attend`, a workgroup takes ROWS rows that share a head of K
// and V, and one split of the keys, KEYS at a time. `merge` then joins the splits. Subgroups work in
// pairs on ROW_TILES matrices of rows, each on half of the keys and then half of the columns.
//
// WGSL cannot reach the elements of a matrix, so rescaling the sums takes them through workgroup
// memory. To make that rare, a row's weights are relative to a level that is only raised once a
// logit is SLACK above it.
//
// Constants that this file does not declare come from attention.rs.

struct Args {
    scale: f32,
    max_bias: f32,
    softcap: f32,
    // How many workgroups share the rows of a head of K, and how many share its keys.
    tiles: u32,
    splits: u32,
}

@group(1) @binding(0) var<uniform> args: Args;
// For each row of each workgroup: its sums, and its level with the total of its weights.
@group(1) @binding(1) var<storage, read_write> split_sums: array<f32>;
@group(1) @binding(2) var<storage, read_write> split_weights: array<vec2<f32>>;

const SLACK: f32 = 3.0;

const SIDE_QUADS: u32 = SIDE / 4u;
const WIDTH: u32 = DEPTH * SIDE;
const QUADS: u32 = WIDTH / 4u;
// The invocations that share a row. Each has OWN_QUADS of a step's logits.
const SHARERS: u32 = THREADS / ROWS;

// In quads. The padding spreads a matrix's rows over the memory banks.
const STAGE_PITCH: u32 = QUADS + 2u;
const PRODUCT_PITCH: u32 = KEYS / 4u + 1u;
const WEIGHT_PITCH: u32 = KEYS / 4u + 2u;

// At first the queries, and then a step's keys followed by its values.
var<workgroup> stage: array<vec4<f16>, 2u * KEYS * STAGE_PITCH>;
var<workgroup> products: array<vec4<f32>, ROWS * PRODUCT_PITCH>;
var<workgroup> weights: array<vec4<f16>, ROWS * WEIGHT_PITCH>;
var<workgroup> shares: array<array<f32, SHARERS>, ROWS>;

// What a step's logits ask for, if anything, in its first element. A matrix must start at a multiple
// of 16 bytes, which WGSL cannot ask of a variable. NVIDIA's driver puts one after another, so the
// size of each is such a multiple.
var<workgroup> request: array<atomic<u32>, 4>;
const FIRST_LEVEL: u32 = 1u;
const RESCALE: u32 = 2u;

alias Logits = array<vec4<f32>, OWN_QUADS>;

// What an invocation loads a step ahead.
struct Step {
    keys: array<Fetched_k, LOADS>,
    values: array<Fetched_v, LOADS>,
    biases: array<Fetched_mask, OWN_QUADS>,
}

// The query, head and batch of a row. `cache` has the head of K and the batch. Rows past the end
// repeat the last query, and their results are dropped.
fn query_of(row: u32, cache: vec2<u32>) -> vec3<u32> {
    let sharing: u32 = tensors.q.shape.z / tensors.k.shape.z;
    return vec3<u32>(min(row / sharing, tensors.q.shape.y - 1u), cache.x * sharing + row % sharing, cache.y);
}

// The column of a quad, or that of a row's last.
fn column_within(quad: u32, width: u32) -> u32 {
    return 4u * min(quad, (width - 1u) / 4u);
}

// What lies past the end of a tensor is repeated, and meets a factor of zero or is dropped.
fn fetch(first_key: u32, cache: vec2<u32>, mask_row: vec3<u32>, lane: u32) -> Step {
    var step: Step;
    for (var quad: u32 = 0u; quad < OWN_QUADS; quad++) { // unroll
        let column: u32 = column_within(first_key / 4u + lane / ROWS * OWN_QUADS + quad, tensors.k.shape.y);
        step.biases[quad] = fetch_quad_mask(vec4<u32>(column, mask_row));
    }
    for (var load: u32 = 0u; load < LOADS; load++) { // unroll
        let slot: u32 = load * THREADS + lane;
        let key: u32 = min(first_key + slot / QUADS, tensors.k.shape.y - 1u);
        step.keys[load] = fetch_quad_k(vec4<u32>(column_within(slot % QUADS, tensors.k.shape.x), key, cache));
        step.values[load] = fetch_quad_v(vec4<u32>(column_within(slot % QUADS, tensors.v.shape.x), key, cache));
    }
    return step;
}

// Hidden keys, and those past the end, give LOWEST.
fn logits_of(dots: vec4<f32>, biases: vec4<f32>, first_key: u32, slope: f32) -> vec4<f32> {
    var logits: vec4<f32> = dots * args.scale;
    if IS_CAPPED == 1u {
        logits = args.softcap * tanh(clamp(logits / args.softcap, vec4<f32>(-10.0), vec4<f32>(10.0)));
    }
    let is_past: vec4<bool> = first_key + vec4<u32>(0u, 1u, 2u, 3u) >= vec4<u32>(tensors.k.shape.y);
    return select(logits + slope * biases, vec4<f32>(LOWEST), is_past | (biases < vec4<f32>(LOWEST)));
}

// Stores an invocation's weights, and gives their sum.
fn weigh(logits: Logits, level: f32, first: u32) -> f32 {
    var sums: vec4<f32> = vec4<f32>();
    for (var quad: u32 = 0u; quad < OWN_QUADS; quad++) { // unroll
        let powers: vec4<f32> = exp(min(logits[quad] - level, vec4<f32>(SLACK)));
        let own: vec4<f32> = select(powers, vec4<f32>(), logits[quad] == vec4<f32>(LOWEST));
        weights[first + quad] = vec4<f16>(own);
        sums += own;
    }
    return dot(sums, vec4<f32>(1.0));
}

@compute @workgroup_size(THREADS)
fn attend(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
    @builtin(subgroup_id) subgroup: u32,
) {
    // naga takes no function's result for uniform, which a branch before a matrix must be.
    let index: u32 = group.y * groups.x + group.x;
    if index >= args.splits * args.tiles * tensors.k.shape.z * tensors.k.shape.w {
        return;
    }
    let job: vec4<u32> = coordinates(index, vec4<u32>(args.splits, args.tiles, tensors.k.shape.zw));
    let cache: vec2<u32> = job.zw;
    let steps: vec2<u32> = vec2<u32>(job.x, job.x + 1u) * ((tensors.k.shape.y - 1u) / KEYS + 1u) / args.splits;

    // If the driver chose narrow subgroups, the surplus ones repeat a part.
    let half: u32 = subgroup % 2u;
    let top: u32 = subgroup / 2u * ROW_TILES * SIDE % ROWS;

    let row: u32 = lane % ROWS;
    let sharer: u32 = lane / ROWS;
    let own_quad: u32 = sharer * OWN_QUADS;
    let query: vec3<u32> = query_of(job.y * ROWS + row, cache);
    let mask_row: vec3<u32> = query % tensors.mask.shape.yzw;
    let slope: f32 = slope_of(query.y, tensors.q.shape.z);
    var next: Step = fetch(steps.x * KEYS, cache, mask_row, lane);

    for (var slot: u32 = lane; slot < ROWS * QUADS; slot += THREADS) {
        let column: u32 = column_within(slot % QUADS, tensors.q.shape.x);
        let values: vec4<f32> = load_quad_q(vec4<u32>(column, query_of(job.y * ROWS + slot / QUADS, cache)));
        stage[slot / QUADS * STAGE_PITCH + slot % QUADS] = vec4<f16>(select(vec4<f32>(), values, column == slot % QUADS * 4u));
    }
    if lane == 0u {
        atomicStore(&request[0], 0u);
    }
    workgroupBarrier();
    var queries: array<array<Left, DEPTH>, ROW_TILES>;
    for (var i: u32 = 0u; i < ROW_TILES; i++) { // unroll
        for (var d: u32 = 0u; d < DEPTH; d++) { // unroll
            queries[i][d] = coopLoadT<Left>(&stage[(top + i * SIDE) * STAGE_PITCH + d * SIDE_QUADS], STAGE_PITCH);
        }
    }
    workgroupBarrier();

    var sums: array<array<Sums, COLUMN_TILES>, ROW_TILES>;
    // It is never written, so it stays zero.
    var zeros: array<Sums, ROW_TILES>;
    var level: f32 = LOWEST;
    var total: f32 = 0.0;
    for (var step: u32 = steps.x; step < steps.y; step++) {
        for (var load: u32 = 0u; load < LOADS; load++) { // unroll
            let slot: u32 = load * THREADS + lane;
            if slot < KEYS * QUADS {
                stage[slot / QUADS * STAGE_PITCH + slot % QUADS] = vec4<f16>(values_of_k(next.keys[load]));
            }
        }
        // Past this, no subgroup still reads the last step's values.
        workgroupBarrier();
        for (var load: u32 = 0u; load < LOADS; load++) { // unroll
            let slot: u32 = load * THREADS + lane;
            if slot < KEYS * QUADS {
                stage[(KEYS + slot / QUADS) * STAGE_PITCH + slot % QUADS] = vec4<f16>(values_of_v(next.values[load]));
            }
        }
        var logits: Logits;
        for (var quad: u32 = 0u; quad < OWN_QUADS; quad++) { // unroll
            logits[quad] = values_of_mask(next.biases[quad]);
        }
        next = fetch((step + 1u) * KEYS, cache, mask_row, lane);

        var dots: array<Sums, ROW_TILES> = zeros;
        for (var d: u32 = 0u; d < DEPTH; d++) { // unroll
            let keys: Right = coopLoad<Right>(&stage[half * SIDE * STAGE_PITCH + d * SIDE_QUADS], STAGE_PITCH);
            for (var i: u32 = 0u; i < ROW_TILES; i++) { // unroll
                dots[i] = coopMultiplyAdd(queries[i][d], keys, dots[i]);
            }
        }
        for (var i: u32 = 0u; i < ROW_TILES; i++) { // unroll
            store_products(dots[i], (top + i * SIDE) * PRODUCT_PITCH + half * SIDE_QUADS);
        }
        workgroupBarrier();

        var peaks: vec4<f32> = vec4<f32>(LOWEST);
        for (var quad: u32 = 0u; quad < OWN_QUADS; quad++) { // unroll
            let own: vec4<f32> = products[row * PRODUCT_PITCH + own_quad + quad];
            logits[quad] = logits_of(own, logits[quad], step * KEYS + 4u * (own_quad + quad), slope);
            peaks = max(peaks, logits[quad]);
        }
        var peak: f32 = max(max(peaks.x, peaks.y), max(peaks.z, peaks.w));
        if peak > level + SLACK {
            atomicMax(&request[0], select(RESCALE, FIRST_LEVEL, level == LOWEST));
        }
        var added: f32 = weigh(logits, level, row * WEIGHT_PITCH + own_quad);

        let requested: u32 = workgroupUniformLoad(&request[0]);
        if requested != 0u {
            if lane == 0u {
                atomicStore(&request[0], 0u);
            }
            shares[row][sharer] = peak;
            workgroupBarrier();
            for (var other: u32 = 0u; other < SHARERS; other++) {
                peak = max(peak, shares[row][other]);
            }
            var fade: f32 = 1.0;
            if peak > level + SLACK {
                fade = exp(level - peak);
                level = peak;
            }
            total *= fade;
            added = weigh(logits, level, row * WEIGHT_PITCH + own_quad);
            workgroupBarrier();
            if requested == RESCALE {
                for (var j: u32 = 0u; j < COLUMN_TILES; j++) { // unroll
                    for (var i: u32 = 0u; i < ROW_TILES; i++) { // unroll
                        store_products(sums[i][j], (top + i * SIDE) * PRODUCT_PITCH + half * SIDE_QUADS);
                    }
                    workgroupBarrier();
                    for (var quad: u32 = 0u; quad < OWN_QUADS; quad++) { // unroll
                        products[row * PRODUCT_PITCH + own_quad + quad] *= fade;
                    }
                    workgroupBarrier();
                    for (var i: u32 = 0u; i < ROW_TILES; i++) { // unroll
                        sums[i][j] = coopLoadT<Sums>(&products[(top + i * SIDE) * PRODUCT_PITCH + half * SIDE_QUADS], PRODUCT_PITCH);
                    }
                    workgroupBarrier();
                }
            }
        }
        total += added;

        for (var slice: u32 = 0u; slice < KEY_TILES; slice++) { // unroll
            var left: array<Left, ROW_TILES>;
            for (var i: u32 = 0u; i < ROW_TILES; i++) { // unroll
                left[i] = coopLoadT<Left>(&weights[(top + i * SIDE) * WEIGHT_PITCH + slice * SIDE_QUADS], WEIGHT_PITCH);
            }
            for (var j: u32 = 0u; j < COLUMN_TILES; j++) { // unroll
                let corner: u32 = (KEYS + slice * SIDE) * STAGE_PITCH + (half * COLUMN_TILES + j) * SIDE_QUADS;
                let values: Right = coopLoadT<Right>(&stage[corner], STAGE_PITCH);
                for (var i: u32 = 0u; i < ROW_TILES; i++) { // unroll
                    sums[i][j] = coopMultiplyAdd(left[i], values, sums[i][j]);
                }
            }
        }
    }

    for (var i: u32 = 0u; i < ROW_TILES; i++) { // unroll
        for (var j: u32 = 0u; j < COLUMN_TILES; j++) { // unroll
            store_sums(sums[i][j], (index * ROWS + top + i * SIDE) * WIDTH + (half * COLUMN_TILES + j) * SIDE);
        }
    }
    shares[row][sharer] = total;
    workgroupBarrier();
    if sharer == 0u {
        for (var other: u32 = 1u; other < SHARERS; other++) {
            total += shares[row][other];
        }
        split_weights[index * ROWS + row] = vec2<f32>(level, total);
    }
}

// naga 31 panics at arguments that are computed within these calls.
fn store_products(matrix: Sums, first: u32) {
    let corner = &products[first];
    let stride: u32 = PRODUCT_PITCH;
    coopStoreT(matrix, corner, stride);
}

fn store_sums(matrix: Sums, first: u32) {
    let corner = &split_sums[first];
    let stride: u32 = WIDTH;
    coopStoreT(matrix, corner, stride);
}

// A workgroup takes one row of the output.
@compute @workgroup_size(WIDTH)
fn merge(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) column: u32,
) {
    let at: vec3<u32> = row_at(group, groups);
    if at.z >= tensors.out.shape.w || column >= tensors.out.shape.x {
        return;
    }
    let sharing: u32 = tensors.q.shape.z / tensors.k.shape.z;
    let row: u32 = at.y * sharing + at.x % sharing;
    let tile: u32 = (at.z * tensors.k.shape.z + at.x / sharing) * args.tiles + row / ROWS;
    let first: u32 = tile * args.splits * ROWS + row % ROWS;

    // A sink is one more key, whose value is zero.
    var peak: f32 = select(LOWEST, load_sinks(vec4<u32>(at.x, 0u, 0u, 0u)), HAS_sinks);
    var total: f32 = f32(HAS_sinks);
    var sum: f32 = 0.0;
    // The time goes on waiting for memory, so MERGED splits are loaded at once.
    for (var split: u32 = 0u; split < args.splits; split += MERGED) {
        var own: array<vec2<f32>, MERGED>;
        var own_sums: array<f32, MERGED>;
        var new_peak: f32 = peak;
        for (var i: u32 = 0u; i < MERGED; i++) { // unroll
            let index: u32 = first + min(split + i, args.splits - 1u) * ROWS;
            own[i] = split_weights[index];
            own_sums[i] = split_sums[index * WIDTH + column];
            new_peak = max(new_peak, own[i].x);
        }
        total *= exp(peak - new_peak);
        sum *= exp(peak - new_peak);
        peak = new_peak;
        for (var i: u32 = 0u; i < MERGED; i++) { // unroll
            let share: f32 = select(0.0, exp(own[i].x - peak), split + i < args.splits);
            total += share * own[i].y;
            sum += share * own_sums[i];
        }
    }
    store(vec4<u32>(column, at), select(sum / total, 0.0, total == 0.0));
}
