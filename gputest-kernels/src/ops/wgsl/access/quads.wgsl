// For f32 whose rows are whole, aligned quads.

alias Loaded_INPUT = f32;

fn load_quad_INPUT(at: vec4<u32>) -> vec4<f32> {
    return INPUT[place(tensors.INPUT, at) / 4u];
}

fn load_INPUT(at: vec4<u32>) -> f32 {
    return INPUT[place(tensors.INPUT, at) / 4u][at.x % 4u];
}
