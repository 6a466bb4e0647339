
@group(0) @binding(0) var<storage, read_write> out: array<atomic<u32>>;

// The rest of an element's word can belong to another workgroup, or lie outside a view, so a store
// changes its own bits atomically.
fn write_bits(word: u32, shift: u32, mask: u32, bits: u32) {
    atomicAnd(&out[word], ~(mask << shift));
    atomicOr(&out[word], (bits & mask) << shift);
}
