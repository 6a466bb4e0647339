
// For an output in a float type that WGSL has.

alias Stored = f32;

@group(0) @binding(0) var<storage, read_write> out: array<out_item>;

fn read_out(index: u32) -> f32 {
    return f32(out[index]);
}

fn write_out(index: u32, value: f32) {
    out[index] = out_item(value);
}
