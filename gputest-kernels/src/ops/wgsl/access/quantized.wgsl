
alias Loaded_INPUT = f32;

// Four elements of a row, from a column that is a multiple of four.
fn load_quad_INPUT(at: vec4<u32>) -> vec4<f32> {
    return INPUT_decoded(place(tensors.INPUT, vec4<u32>(0u, at.yzw)), at.x);
}

fn load_INPUT(at: vec4<u32>) -> f32 {
    return load_quad_INPUT(vec4<u32>(at.x / 4u * 4u, at.yzw))[at.x % 4u];
}
