@group(0) @binding(0) var<storage, read_write> answer: u32;
@group(0) @binding(1) var<storage, read_write> width: u32;

@compute @workgroup_size(1)
fn main() {
    answer *= 7u;
}
