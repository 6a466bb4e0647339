// Attention for any types and sizes, with a workgroup for each query of each head.
//
// The keys are taken LANES at a time. Each lane works out the weight of one, and then adds four
// columns of all their values. Sums are rescaled whenever the largest logit rises.

struct Args {
    scale: f32,
    max_bias: f32,
    softcap: f32,
}

@group(1) @binding(0) var<uniform> args: Args;

const MOST_QUADS: u32 = 256u;

var<workgroup> query: array<vec4<f32>, MOST_QUADS>;
// Each quad belongs to one lane.
var<workgroup> sums: array<vec4<f32>, MOST_QUADS>;
var<workgroup> weights: array<f32, 256>;

// `key` has the key's number, its head and its batch. A hidden key gives LOWEST.
fn logit_of(key: vec3<u32>, mask_row: vec3<u32>, slope: f32) -> f32 {
    if key.x >= tensors.k.shape.y {
        return LOWEST;
    }
    let bias: f32 = load_mask(vec4<u32>(key.x, mask_row));
    if bias < LOWEST {
        return LOWEST;
    }
    var products: vec4<f32> = vec4<f32>();
    for (var column: u32 = 0u; column < tensors.k.shape.x; column += 4u) {
        products += query[column / 4u] * load_quad_k(vec4<u32>(column, key));
    }
    var logit: f32 = dot(products, vec4<f32>(1.0)) * args.scale;
    if args.softcap != 0.0 {
        logit = args.softcap * saturating_tanh(logit / args.softcap);
    }
    return logit + slope * bias;
}

@compute @workgroup_size(LANES)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
) {
    let row: vec3<u32> = row_at(group, groups);
    if row.z >= tensors.out.shape.w {
        return;
    }
    let head: u32 = row.x;
    let heads: u32 = tensors.q.shape.z;
    let query_row: vec3<u32> = row.yxz;
    let cache: vec2<u32> = vec2<u32>(head / (heads / tensors.k.shape.z), row.z);
    let mask_row: vec3<u32> = query_row % tensors.mask.shape.yzw;
    let slope: f32 = slope_of(head, heads);
    let keys: u32 = tensors.k.shape.y;
    let width: u32 = tensors.v.shape.x;

    for (var quad: u32 = lane; 4u * quad < tensors.q.shape.x; quad += LANES) {
        query[quad] = load_quad_q(vec4<u32>(4u * quad, query_row));
    }
    for (var quad: u32 = lane; 4u * quad < width; quad += LANES) {
        sums[quad] = vec4<f32>();
    }
    workgroupBarrier();

    // A sink is a first key, whose value is zero.
    var peak: f32 = select(LOWEST, load_sinks(vec4<u32>(head, 0u, 0u, 0u)), HAS_sinks);
    var total: f32 = f32(HAS_sinks);
    for (var first: u32 = 0u; first < keys; first += LANES) {
        let logit: f32 = logit_of(vec3<u32>(first + lane, cache), mask_row, slope);
        let new_peak: f32 = max(peak, reduce(MAX, lane, logit));
        let fade: f32 = select(exp(peak - new_peak), 1.0, peak == new_peak);
        let weight: f32 = select(exp(logit - new_peak), 0.0, logit == LOWEST);
        weights[lane] = weight;
        total = total * fade + reduce(SUM, lane, weight);
        peak = new_peak;

        for (var quad: u32 = lane; 4u * quad < width; quad += LANES) {
            var sum: vec4<f32> = sums[quad] * fade;
            for (var key: u32 = first; key < min(first + LANES, keys); key++) {
                sum += weights[key - first] * load_quad_v(vec4<u32>(4u * quad, key, cache));
            }
            sums[quad] = sum;
        }
    }
    workgroupBarrier();

    for (var column: u32 = lane; column < width; column += LANES) {
        let sum: f32 = sums[column / 4u][column % 4u];
        store(vec4<u32>(column, row), select(sum / total, 0.0, total == 0.0));
    }
}
