
// For an output in bf16.

alias Stored = f32;

fn read_out(index: u32) -> f32 {
    return bitcast<f32>((atomicLoad(&out[index / 2u]) >> (index % 2u * 16u)) << 16u);
}

// To nearest, ties to even. Adding to a NaN could carry it into zero.
fn round_to_bf16(value: f32) -> u32 {
    let bits: u32 = bitcast<u32>(value);
    let is_nan: bool = (bits & 0x7fffffffu) > 0x7f800000u;
    return select((bits + 0x7fffu + ((bits >> 16u) & 1u)) >> 16u, 0x7fc0u, is_nan);
}

fn write_out(index: u32, value: f32) {
    write_bits(index / 2u, index % 2u * 16u, 0xffffu, round_to_bf16(value));
}
