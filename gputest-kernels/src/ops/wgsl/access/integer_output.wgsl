
// For an output of integers of one word or two.

alias Stored = vec2<u32>;

@group(0) @binding(0) var<storage, read_write> out: array<u32>;

fn write_out(index: u32, value: vec2<u32>) {
    out[index * (BYTES / 4u)] = value.x;
    if BYTES == 8u {
        out[index * 2u + 1u] = value.y;
    }
}
