@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> sums: array<f32>;

var<workgroup> partial: array<f32, 64>;

// Each workgroup sums an equal share of `x`.
@compute @workgroup_size(64)
fn main(
    @builtin(workgroup_id) row: vec3<u32>,
    @builtin(num_workgroups) rows: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
) {
    let length = arrayLength(&x) / rows.x;
    for (var i = lane; i < length; i += 64u) {
        partial[lane] += x[row.x * length + i];
    }
    workgroupBarrier();
    if lane == 0u {
        var sum = 0.0;
        for (var i = 0u; i < 64u; i++) {
            sum += partial[i];
        }
        sums[row.x] = sum;
    }
}
