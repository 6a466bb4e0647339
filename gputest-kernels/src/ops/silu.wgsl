// out = x / (1 + exp(-x)), an element for each invocation.

const WORKGROUP: u32 = 256u;

@compute @workgroup_size(WORKGROUP)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
) {
    let index: u32 = workgroup_index(group, groups) * WORKGROUP + lane;
    let at: vec4<u32> = coordinates(index, view.shape);
    if at.w >= view.shape.w {
        return;
    }
    let row: Row = row_of(index, at);
    let value: f32 = load(row, at.x);
    // exp(-x) itself overflows below -88, and WGSL then allows any result.
    let small: f32 = exp(-abs(value));
    store(row, at.x, value * select(small, 1.0, value >= 0.0) / (1.0 + small));
}
