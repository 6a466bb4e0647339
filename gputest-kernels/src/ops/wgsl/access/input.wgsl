fn read_INPUT(index: u32) -> f32 {
    return f32(INPUT[index]);
}
