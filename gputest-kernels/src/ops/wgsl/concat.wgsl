// a, and then b along one axis.

@group(1) @binding(0) var<uniform> axis: u32;

@compute @workgroup_size(BLOCK)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
) {
    let at: vec4<u32> = element_at(group, groups, lane, tensors.out.shape);
    if at.w >= tensors.out.shape.w {
        return;
    }
    let is_axis: vec4<bool> = vec4<u32>(0u, 1u, 2u, 3u) == vec4<u32>(axis);
    if all(at < tensors.a.shape) {
        store(at, load_a(at));
    } else {
        store(at, load_b(select(at, at - tensors.a.shape, is_axis)));
    }
}
