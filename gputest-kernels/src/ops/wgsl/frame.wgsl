
// Joined to every kernel.

struct Tensor {
    shape: vec4<u32>,
    // These and the offset count elements, or a quantized type's units of alignment.
    strides: vec4<u32>,
    offset: u32,
}

const BLOCK: u32 = 256u;

fn place(tensor: Tensor, at: vec4<u32>) -> u32 {
    return tensor.offset + dot(at, tensor.strides);
}

// The element of an invocation, where each has one of a tensor of this shape.
fn element_at(group: vec3<u32>, groups: vec3<u32>, lane: u32, shape: vec4<u32>) -> vec4<u32> {
    return coordinates(workgroup_index(group, groups) * BLOCK + lane, shape);
}

// The last three coordinates of the output's row, where each workgroup has one.
fn row_at(group: vec3<u32>, groups: vec3<u32>) -> vec3<u32> {
    return coordinates(workgroup_index(group, groups), vec4<u32>(1u, tensors.out.shape.yzw)).yzw;
}

fn store(at: vec4<u32>, value: Stored) {
    write_out(place(tensors.out, at), value);
}

