// Each element goes to the place in the output that has the same number.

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
    let index: u32 = workgroup_index(group, groups) * BLOCK + lane;
    let value: Loaded_x = load_x(coordinates(index, tensors.x.shape));
    store(at, CONVERTED);
}
