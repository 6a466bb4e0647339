// Keeps the bits of an output up to date with a write that is no dispatch.

struct Span {
    // The bits that stand for the written bytes.
    first: u32,
    end: u32,
    // For a copy from another output, 1 and the bit that stands for the first byte there.
    has_source: u32,
    source_first: u32,
}

@group(0) @binding(0) var<uniform> span: Span;
@group(0) @binding(1) var<storage, read_write> bits: array<u32>;
@group(0) @binding(2) var<storage> source: array<u32>;

// The 32 bits of the source from `first` on.
fn source_bits(first: u32) -> u32 {
    let shift: u32 = first % 32u;
    let next: u32 = source[min(first / 32u + 1u, arrayLength(&source) - 1u)];
    return (source[first / 32u] >> shift) | select(next << (32u - shift), 0u, shift == 0u);
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    for (var word: u32 = span.first / 32u + id.x; word * 32u < span.end; word += groups.x * 64u) {
        let first: u32 = max(span.first, word * 32u);
        let count: u32 = min(span.end - word * 32u, 32u) - first % 32u;
        var written: u32 = 0xffffffffu;
        if span.has_source == 1u {
            written = source_bits(span.source_first + first - span.first);
        }
        bits[word] = insertBits(bits[word], written, first % 32u, count);
    }
}
