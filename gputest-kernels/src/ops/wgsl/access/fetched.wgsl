
// For the inputs whose quads are decoded as soon as they are fetched.

alias Fetched_INPUT = vec4<f32>;

fn fetch_quad_INPUT(at: vec4<u32>) -> vec4<f32> {
    return load_quad_INPUT(at);
}

fn values_of_INPUT(values: vec4<f32>) -> vec4<f32> {
    return values;
}
