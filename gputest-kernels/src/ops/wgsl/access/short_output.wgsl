
// For an output of integers that are shorter than a word.

alias Stored = vec2<u32>;

fn write_out(index: u32, value: vec2<u32>) {
    let byte: u32 = index * BYTES;
    write_bits(byte / 4u, byte % 4u * 8u, (1u << (8u * BYTES)) - 1u, value.x);
}
