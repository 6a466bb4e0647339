fn load_INPUT(at: vec4<u32>) -> f32 {
    return 0.0;
}

fn load_quad_INPUT(at: vec4<u32>) -> vec4<f32> {
    return vec4<f32>();
}
