// f32 in rows of whole, aligned quads.

@group(0) @binding(1) var<storage, read> b: array<vec4<f32>>;

fn b_quad(row: u32, place: u32) -> vec4<f32> {
    return b[row / 4u + place];
}
