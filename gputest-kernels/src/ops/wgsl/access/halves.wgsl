// For f16 whose rows are whole, aligned quads. They are fetched as words, since NVIDIA's driver takes
// a vector of f16 apart as soon as it is loaded, and so waits for it.

alias Loaded_INPUT = f32;
alias Fetched_INPUT = vec2<u32>;

fn fetch_quad_INPUT(at: vec4<u32>) -> vec2<u32> {
    return INPUT[place(tensors.INPUT, at) / 4u];
}

fn values_of_INPUT(words: vec2<u32>) -> vec4<f32> {
    return vec4<f32>(unpack2x16float(words.x), unpack2x16float(words.y));
}

fn load_quad_INPUT(at: vec4<u32>) -> vec4<f32> {
    return values_of_INPUT(fetch_quad_INPUT(at));
}

fn load_INPUT(at: vec4<u32>) -> f32 {
    return load_quad_INPUT(at)[at.x % 4u];
}
