// A word holds two elements, the first in its lower half.
fn read_INPUT(index: u32) -> f32 {
    return bitcast<f32>((INPUT[index / 2u] >> (index % 2u * 16u)) << 16u);
}
