// out = a op b[0] op b[1] ..., where each b repeats along every axis until it has a's shape.

struct Args {
    // Of the result, which is dense, and of a.
    shape: vec4<u32>,
    a_strides: vec4<u32>,
    b_shape: vec4<u32>,
    b_strides: vec4<u32>,
    b_offset: u32,
    // From each second operand to the next.
    b_step: u32,
    operands: u32,
    multiply: u32,
}

@group(0) @binding(0) var<storage, read> a: array<a_item>;
@group(0) @binding(1) var<storage, read> b: array<b_item>;
@group(0) @binding(2) var<storage, read_write> out: array<out_item>;
@group(0) @binding(3) var<uniform> args: Args;

const WORKGROUP: u32 = 256u;

@compute @workgroup_size(WORKGROUP)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
) {
    let index: u32 = workgroup_index(group, groups) * WORKGROUP + lane;
    let at: vec4<u32> = coordinates(index, args.shape);
    if at.w >= args.shape.w {
        return;
    }
    let in_b: u32 = args.b_offset + dot(at % args.b_shape, args.b_strides);
    var result: f32 = read_a(dot(at, args.a_strides));
    for (var operand: u32 = 0u; operand < args.operands; operand++) {
        let next: f32 = read_b(operand * args.b_step + in_b);
        result = select(result + next, result * next, args.multiply == 1u);
    }
    write_out(index, result);
}
