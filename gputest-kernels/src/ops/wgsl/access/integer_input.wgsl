alias Loaded_INPUT = vec2<u32>;

// The bits of an integer. Those above its size are left as they come.
fn load_INPUT(at: vec4<u32>) -> vec2<u32> {
    let index: u32 = place(tensors.INPUT, at);
    if BYTES == 8u {
        return vec2<u32>(INPUT[index * 2u], INPUT[index * 2u + 1u]);
    }
    let in_word: u32 = max(4u / BYTES, 1u);
    return vec2<u32>(INPUT[index / in_word] >> (index % in_word * 8u * BYTES), 0u);
}
