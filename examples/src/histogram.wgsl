@group(0) @binding(0) var<storage, read> x: array<u32>;
@group(0) @binding(1) var<storage, read_write> counts: array<atomic<u32>, 256>;

var<workgroup> ours: array<atomic<u32>, 256>;

@compute @workgroup_size(256)
fn main(
    @builtin(global_invocation_id) id: vec3<u32>,
    @builtin(local_invocation_index) bin: u32,
    @builtin(num_workgroups) groups: vec3<u32>,
) {
    for (var i = id.x; i < arrayLength(&x); i += groups.x * 256u) {
        atomicAdd(&ours[x[i] & 255u], 1u);
    }
    workgroupBarrier();
    atomicAdd(&counts[bin], atomicLoad(&ours[bin]));
}
