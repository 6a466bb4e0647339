// Joined to every path: out[batch][j][i] is the sum over l of a[batch / repeats][i][l] * b[batch][j][l].
//
// A row of A is read in pieces, each of QUADS quads of four values. A file in a/ or long/ gives
//   a_fetch(row, piece)  the piece's bits, not yet decoded, so that a path can load ahead;
//   a_quad(bits, q)      the values of its quad q, but for a factor;
//   a_scale(bits)        that factor, which the whole piece shares;
//   a_place(piece, q)    which quad of the row that is, since a block's nibbles are not in order;
//   a_prepare(lane)      what a workgroup must do before it uses those, which only long/ needs.
// A file in b/ gives b_quad(row, place), and batches.wgsl or experts.wgsl chooses the matrix of A.
// Constants that no file declares come from source.rs.

struct Args {
    // m, n and the two batch sizes.
    shape: vec4<u32>,
    // The tiles along m and n, the batches, and the layers. A layer is one split of k, of one copy
    // of the product.
    jobs: vec4<u32>,
    // These and the offsets count elements, or a quantized A's units of alignment.
    a_strides: vec4<u32>,
    b_strides: vec4<u32>,
    // How many neighbouring batches of b share one of a.
    repeats: vec2<u32>,
    // m and n as `sums` stores them.
    padded: vec2<u32>,
    a_offset: u32,
    b_offset: u32,
    k: u32,
    pieces: u32,
    steps: u32,
    splits: u32,
    // The bits of 1.0, kept from the compiler: see byte_fields.
    one: u32,
}

@group(0) @binding(2) var<uniform> args: Args;
// The output itself, if there is one layer and no padding.
@group(0) @binding(3) var<storage, read_write> sums: array<f32>;
@group(0) @binding(4) var<storage, read_write> out: array<f32>;

// What one workgroup computes.
struct Job {
    // Its tile's first i and j.
    corner: vec2<u32>,
    batch: u32,
    layer: u32,
    // Where its matrices start.
    a: u32,
    b: u32,
}

fn job_at(index: u32) -> Job {
    // The divisions below would be a large part of one matrix-vector product.
    if index < args.jobs.x {
        return Job(vec2<u32>(index * TILE_M, 0u), 0u, 0u, a_start(vec2<u32>()), args.b_offset);
    }
    let at: vec4<u32> = coordinates(index, args.jobs);
    return Job(at.xy * vec2<u32>(TILE_M, TILE_N), at.z, at.w, a_start(batch_axes(at.z)), b_start(at.z));
}

fn batch_axes(batch: u32) -> vec2<u32> {
    return vec2<u32>(batch % args.shape.z, batch / args.shape.z);
}

fn b_start(batch: u32) -> u32 {
    return args.b_offset + dot(batch_axes(batch), args.b_strides.zw);
}

// Rows past the end repeat the last, and their results are dropped.
fn a_row(job: Job, i: u32) -> u32 {
    return job.a + min(job.corner.x + i, args.shape.x - 1u) * args.a_strides.y;
}

fn b_row(job: Job, j: u32) -> u32 {
    return job.b + min(job.corner.y + j, args.shape.y - 1u) * args.b_strides.y;
}

// The first step along k of a job, and the one after its last.
fn steps_of(job: Job) -> vec2<u32> {
    let split: u32 = job.layer % args.splits;
    return vec2<u32>(split, split + 1u) * args.steps / args.splits;
}

// The quad of B that meets the `slot`th quad that a_fetch gives. Past the end of the row A's last
// piece is repeated, and meets zeros.
fn b_quad_in_slot(row: u32, slot: u32) -> vec4<f32> {
    if slot >= args.pieces * QUADS {
        return vec4<f32>();
    }
    return b_quad(row, a_place(slot / QUADS, slot % QUADS));
}

fn sum_index(job: Job, at: vec2<u32>) -> u32 {
    let matrix: u32 = job.layer * args.jobs.z + job.batch;
    return (matrix * args.padded.y + job.corner.y + at.y) * args.padded.x + job.corner.x + at.x;
}

fn store_sum(job: Job, at: vec2<u32>, sum: f32) {
    if all(job.corner + at < args.shape.xy) {
        sums[sum_index(job, at)] = select(sum, 0.0, is_skipped(job.batch));
    }
}

fn add_products(p: vec4<f32>, q: vec4<f32>, sum: f32) -> f32 {
    return fma(p.w, q.w, fma(p.z, q.z, fma(p.y, q.y, fma(p.x, q.x, sum))));
}

const F32: u32 = 0u;
const F16: u32 = 1u;
const BF16: u32 = 2u;

fn widen_pair(word: u32, format: u32) -> vec2<f32> {
    if format == BF16 {
        return bitcast<vec2<f32>>(vec2<u32>(word << 16u, word & 0xffff0000u));
    }
    return unpack2x16float(word);
}

fn word_of(index: u32, format: u32) -> u32 {
    return select(index / 2u, index, format == F32);
}

// The element at `index`, given the word that holds it.
fn widen(word: u32, index: u32, format: u32) -> f32 {
    if format == F32 {
        return bitcast<f32>(word);
    }
    return widen_pair(word >> (index % 2u * 16u), format).x;
}

// For each byte of `word`, its field of `bits` bits from bit `low`, less `zero`.
//
// A field stays where it is, under the exponent that makes its last bit worth 1, which saves a shift.
// An NVIDIA instruction holds one literal, so the mask and the exponent merge into one instruction
// only because the compiler does not know the exponent.
fn byte_fields(word: u32, low: u32, bits: u32, zero: f32) -> vec4<f32> {
    let halves: vec4<u32> = vec2<u32>(word, word >> 16u).xxyy;
    let places: vec4<u32> = vec2<u32>(low, low + 8u).xyxy;
    let fields: vec4<u32> = halves & (vec4<u32>((1u << bits) - 1u) << places);
    let exponents: vec4<u32> = args.one + ((23u - places) << vec4<u32>(23u));
    return bitcast<vec4<f32>>(fields | exponents) - (vec4<f32>(vec4<u32>(1u << 23u) >> places) + zero);
}

// Adds up the layers and drops the padding. A workgroup takes a segment of one row.
@compute @workgroup_size(THREADS)
fn gather(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
) {
    let m: u32 = args.shape.x;
    let segments: vec4<u32> = vec4<u32>((m - 1u) / (THREADS * GATHERED) + 1u, args.shape.y, args.jobs.z, 1u);
    let at: vec4<u32> = coordinates(workgroup_index(group, groups), segments);
    if at.w > 0u {
        return;
    }
    let first: u32 = at.x * THREADS * GATHERED + lane;
    var totals: array<f32, GATHERED>;
    for (var layer: u32 = 0u; layer < args.jobs.w; layer++) {
        let row: u32 = ((layer * args.jobs.z + at.z) * args.padded.y + at.y) * args.padded.x;
        for (var i: u32 = 0u; i < GATHERED; i++) { // unroll
            totals[i] += sums[row + min(first + i * THREADS, m - 1u)];
        }
    }
    for (var i: u32 = 0u; i < GATHERED; i++) { // unroll
        if first + i * THREADS < m {
            out[(at.z * args.shape.y + at.y) * m + first + i * THREADS] = totals[i];
        }
    }
}
