// The rows of x that `rows` chooses.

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
    let chosen: u32 = load_rows(vec4<u32>(at.yzw, 0u)).x;
    store(at, load_x(vec4<u32>(at.x, chosen, at.zw)));
}
