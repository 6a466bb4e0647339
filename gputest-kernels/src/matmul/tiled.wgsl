// out[batch][j][i] = the sum over l of a[batch / repeats][i][l] * b[batch][j][l], in f32.
// `A` and `B` are the element types. A workgroup computes a 32x32 tile of the output, and each of
// its invocations a 4x4 block, from slices of 16 along k that it stages in workgroup memory.

struct Args {
    // m, n and the two batch sizes.
    out_shape: vec4<u32>,
    a_strides: vec4<u32>,
    b_strides: vec4<u32>,
    // How many neighbouring batches of b share one of a.
    repeats: vec2<u32>,
    k: u32,
}

@group(0) @binding(0) var<storage, read> a: array<A>;
@group(0) @binding(1) var<storage, read> b: array<B>;
@group(0) @binding(2) var<storage, read_write> out: array<f32>;
@group(0) @binding(3) var<uniform> args: Args;

const SIDE: u32 = 8u;
const BLOCK: u32 = 4u;
const TILE: u32 = SIDE * BLOCK;
const DEPTH: u32 = 16u;

// Indexed by the step along k, then by the block of four rows.
var<workgroup> a_slice: array<array<vec4<f32>, SIDE>, DEPTH>;
var<workgroup> b_slice: array<array<vec4<f32>, SIDE>, DEPTH>;

// Four rows from `first`. Those past the end repeat the last, and their results are dropped.
fn block_rows(first: u32, rows: u32) -> vec4<u32> {
    return min(first + vec4<u32>(0u, 1u, 2u, 3u), vec4<u32>(rows - 1u));
}

@compute @workgroup_size(SIDE, SIDE)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_id) lane: vec3<u32>,
) {
    let m: u32 = args.out_shape.x;
    let n: u32 = args.out_shape.y;
    let tiles: vec4<u32> = vec4<u32>((args.out_shape.xy + TILE - 1u) / TILE, args.out_shape.zw);
    let tile: vec4<u32> = coordinates(workgroup_index(group, groups), tiles);
    if tile.w >= tiles.w {
        return;
    }

    // For staging, x runs along k, which is usually the contiguous axis, and y picks the rows.
    let a_rows: vec4<u32> = dot(tile.zw / args.repeats, args.a_strides.zw)
        + block_rows(tile.x * TILE + lane.y * BLOCK, m) * args.a_strides.y;
    let b_rows: vec4<u32> = dot(tile.zw, args.b_strides.zw)
        + block_rows(tile.y * TILE + lane.y * BLOCK, n) * args.b_strides.y;

    // Column c holds four neighbours along m, of the block's row c along n.
    var sums: mat4x4<f32>;
    for (var start: u32 = 0u; start < args.k; start += DEPTH) {
        let depth: u32 = min(DEPTH, args.k - start);
        for (var l: u32 = lane.x; l < depth; l += SIDE) {
            let i: vec4<u32> = a_rows + (start + l) * args.a_strides.x;
            let j: vec4<u32> = b_rows + (start + l) * args.b_strides.x;
            a_slice[l][lane.y] = vec4<f32>(vec4<A>(a[i.x], a[i.y], a[i.z], a[i.w]));
            b_slice[l][lane.y] = vec4<f32>(vec4<B>(b[j.x], b[j.y], b[j.z], b[j.w]));
        }
        workgroupBarrier();
        for (var l: u32 = 0u; l < depth; l++) {
            let p: vec4<f32> = a_slice[l][lane.x];
            let q: vec4<f32> = b_slice[l][lane.y];
            sums += mat4x4<f32>(p * q.x, p * q.y, p * q.z, p * q.w);
        }
        workgroupBarrier();
    }

    let corner: vec2<u32> = tile.xy * TILE + lane.xy * BLOCK;
    let batch: u32 = tile.w * tiles.z + tile.z;
    for (var j: u32 = corner.y; j < min(corner.y + BLOCK, n); j++) {
        for (var i: u32 = corner.x; i < min(corner.x + BLOCK, m); i++) {
            out[(batch * n + j) * m + i] = sums[j - corner.y][i - corner.x];
        }
    }
}
