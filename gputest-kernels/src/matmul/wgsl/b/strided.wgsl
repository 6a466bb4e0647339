// f32, f16 or bf16 with any strides and any k, an element at a time.

@group(0) @binding(1) var<storage, read> b: array<u32>;

fn b_element(row: u32, l: u32) -> f32 {
    let index: u32 = row + min(l, args.k - 1u) * args.b_strides.x;
    return select(0.0, widen(b[word_of(index, B_FORMAT)], index, B_FORMAT), l < args.k);
}

fn b_quad(row: u32, place: u32) -> vec4<f32> {
    let l: u32 = place * 4u;
    return vec4<f32>(
        b_element(row, l),
        b_element(row, l + 1u),
        b_element(row, l + 2u),
        b_element(row, l + 3u),
    );
}
