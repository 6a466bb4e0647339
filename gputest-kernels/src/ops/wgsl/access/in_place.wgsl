fn read_INPUT(index: u32) -> f32 {
    return read_out(index);
}
