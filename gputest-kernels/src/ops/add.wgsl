// out = a + b[0] + b[1] + ..., where each b repeats along every axis until it has a's shape.
// `T` is the element type.

struct Args {
    a_shape: vec4<u32>,
    b_shape: vec4<u32>,
    b_strides: vec4<u32>,
    operands: u32,
    b_length: u32,
}

@group(0) @binding(0) var<storage, read> a: array<T>;
// The second operands, one after another.
@group(0) @binding(1) var<storage, read> b: array<T>;
@group(0) @binding(2) var<storage, read_write> out: array<T>;
@group(0) @binding(3) var<uniform> args: Args;

const WORKGROUP: u32 = 64u;

@compute @workgroup_size(WORKGROUP)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
) {
    let index: u32 = workgroup_index(group, groups) * WORKGROUP + lane;
    let at: vec4<u32> = coordinates(index, args.a_shape);
    if at.w >= args.a_shape.w {
        return;
    }
    let in_b: u32 = dot(at % args.b_shape, args.b_strides);
    var sum: f32 = f32(a[index]);
    for (var operand: u32 = 0u; operand < args.operands; operand++) {
        sum += f32(b[operand * args.b_length + in_b]);
    }
    out[index] = T(sum);
}
