// out = a op b[0] op b[1] ..., where each b repeats along every axis until it has a's shape.

struct Args {
    operands: u32,
    // From each second operand to the next.
    b_step: u32,
}

@group(1) @binding(0) var<uniform> args: Args;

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
    let in_b: u32 = place(tensors.b, at % tensors.b.shape);
    var result: f32 = load_a(at);
    for (var operand: u32 = 0u; operand < args.operands; operand++) {
        let next: f32 = read_b(operand * args.b_step + in_b);
        result = result OPERATOR next;
    }
    store(at, result);
}
