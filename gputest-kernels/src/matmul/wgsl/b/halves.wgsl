// f16 or bf16 in rows of whole, aligned quads.

@group(0) @binding(1) var<storage, read> b: array<vec2<u32>>;

fn b_quad(row: u32, place: u32) -> vec4<f32> {
    let words: vec2<u32> = b[row / 4u + place];
    return vec4<f32>(widen_pair(words.x, B_FORMAT), widen_pair(words.y, B_FORMAT));
}
