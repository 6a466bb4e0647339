// Each row of x replaces the row of the output that `rows` names.

@compute @workgroup_size(BLOCK)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
) {
    let at: vec4<u32> = element_at(group, groups, lane, tensors.x.shape);
    if at.w >= tensors.x.shape.w {
        return;
    }
    let chosen: u32 = load_rows(vec4<u32>(at.y, at.zw % tensors.rows.shape.yz, 0u)).x;
    let value: Loaded_x = load_x(at);
    store(vec4<u32>(at.x, chosen, at.zw), CONVERTED);
}
