// An element for each invocation. expressions.rs has the body of `compute` for each op.

@group(1) @binding(0) var<uniform> args: vec2<f32>;

fn compute(at: vec4<u32>) -> f32 {
    BODY
}

// `args` holds alpha and the limit.
fn swiglu_oai(gate: f32, up: f32) -> f32 {
    let capped: f32 = min(gate, args.y);
    return capped * sigmoid(args.x * capped) * (clamp(up, -args.y, args.y) + 1.0);
}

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
    store(at, compute(at));
}
