// For `out`, in bf16. The other half of an element's word can belong to another workgroup, or lie
// outside a view, so a store changes its own half atomically.

alias out_item = atomic<u32>;

fn read_out(index: u32) -> f32 {
    return bitcast<f32>((atomicLoad(&out[index / 2u]) >> (index % 2u * 16u)) << 16u);
}

// To nearest, ties to even. `value` is finite.
fn round_to_bf16(value: f32) -> u32 {
    let bits: u32 = bitcast<u32>(value);
    return (bits + 0x7fffu + ((bits >> 16u) & 1u)) >> 16u;
}

fn write_out(index: u32, value: f32) {
    let shift: u32 = index % 2u * 16u;
    atomicAnd(&out[index / 2u], ~(0xffffu << shift));
    atomicOr(&out[index / 2u], round_to_bf16(value) << shift);
}
