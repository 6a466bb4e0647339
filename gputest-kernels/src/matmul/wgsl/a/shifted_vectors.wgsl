// For rows that are read 16 bytes at a time, and start at any 16-bit half.

@group(0) @binding(0) var<storage, read> a: array<u32>;

fn a_vector(row: u32, index: u32) -> vec4<u32> {
    let first: u32 = row / 2u + index * 4u;
    let words: vec4<u32> = vec4<u32>(a[first], a[first + 1u], a[first + 2u], a[first + 3u]);
    if row % 2u == 0u {
        return words;
    }
    return (words >> vec4<u32>(16u)) | (vec4<u32>(words.yzw, a[first + 4u]) << vec4<u32>(16u));
}
