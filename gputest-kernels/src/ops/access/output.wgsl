// For `out`, in a type that WGSL has.

fn read_out(index: u32) -> f32 {
    return f32(out[index]);
}

fn write_out(index: u32, value: f32) {
    out[index] = out_item(value);
}
