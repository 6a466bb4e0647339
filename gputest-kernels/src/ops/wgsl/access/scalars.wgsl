
alias Loaded_INPUT = f32;

fn load_INPUT(at: vec4<u32>) -> f32 {
    return read_INPUT(place(tensors.INPUT, at));
}

// Four elements of a row, with zeros past its end.
fn load_quad_INPUT(at: vec4<u32>) -> vec4<f32> {
    let columns: vec4<u32> = at.x + vec4<u32>(0u, 1u, 2u, 3u);
    let last: vec4<u32> = vec4<u32>(tensors.INPUT.shape.x - 1u);
    let row: u32 = place(tensors.INPUT, vec4<u32>(0u, at.yzw));
    let i: vec4<u32> = row + min(columns, last) * tensors.INPUT.strides.x;
    let values: vec4<f32> = vec4(read_INPUT(i.x), read_INPUT(i.y), read_INPUT(i.z), read_INPUT(i.w));
    return select(vec4<f32>(), values, columns <= last);
}
