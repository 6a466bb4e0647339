// What the decoders of all quantized types share. Each decodes four neighbouring values at once,
// whose fields lie in the four bytes of one word.

// The field of `width` bits from bit `low` of each byte.
fn fields(word: u32, low: u32, width: u32) -> vec4<u32> {
    return (vec4<u32>(word) >> (vec4<u32>(0u, 8u, 16u, 24u) + low)) & vec4<u32>((1u << width) - 1u);
}

// Four neighbouring bits of a word, from bit `low`.
fn single_bits(word: u32, low: u32) -> vec4<u32> {
    return (vec4<u32>(word >> low) >> vec4<u32>(0u, 1u, 2u, 3u)) & vec4<u32>(1u);
}

fn signed_bytes(bytes: vec4<u32>) -> vec4<f32> {
    return vec4<f32>(bytes ^ vec4<u32>(0x80u)) - 128.0;
}

// Looks up four codes in a table of 16 signed bytes.
fn levels(table: vec4<u32>, codes: vec4<u32>) -> vec4<f32> {
    let is_second: vec4<bool> = (codes & vec4<u32>(4u)) != vec4<u32>(0u);
    let early: vec4<u32> = select(table.xxxx, table.yyyy, is_second);
    let late: vec4<u32> = select(table.zzzz, table.wwww, is_second);
    let words: vec4<u32> = select(early, late, codes >= vec4<u32>(8u));
    return signed_bytes((words >> (codes % 4u * 8u)) & vec4<u32>(0xffu));
}

const UNEVEN_LEVELS: vec4<u32> = vec4<u32>(0xbfad9881u, 0xf6eaddcfu, 0x26190d01u, 0x71594535u);
const DOUBLED_FP4_LEVELS: vec4<u32> = vec4<u32>(0x03020100u, 0x0c080604u, 0xfdfeff00u, 0xf4f8fafcu);

// The scale and the minimum of a group, from the table of six-bit numbers in q4_K and q5_K.
fn six_bit_pair(table: vec3<u32>, group: u32) -> vec2<f32> {
    let bytes: vec3<u32> = (table >> vec3<u32>(group % 4u * 8u)) & vec3<u32>(0xffu);
    let late: vec2<u32> = vec2<u32>(bytes.z % 16u, bytes.z / 16u) + bytes.xy / 64u * 16u;
    return vec2<f32>(select(bytes.xy % 64u, late, group >= 4u));
}
