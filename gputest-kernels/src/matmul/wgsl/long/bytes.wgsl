// For the readers in this folder, whose pieces have 32 values. They load whole vectors and words, and
// move the bytes into place only when those are used, so that nothing waits for a load ahead.
//
// Positions count bytes. Every block starts at a multiple of A_ALIGNMENT.

@group(0) @binding(0) var<storage, read> a: array<vec4<u32>>;

fn block_start(row: u32, piece: u32) -> u32 {
    return row * A_UNIT + piece / (A_BLOCK_LEN / 32u) * A_BLOCK_BYTES;
}

// Up to four bytes.
struct Word {
    low: u32,
    high: u32,
    start: u32,
}

fn fetch_word(start: u32, bytes: u32) -> Word {
    let low: u32 = a[start / 16u][start / 4u % 4u];
    if bytes <= A_ALIGNMENT {
        return Word(low, low, start);
    }
    let last: u32 = start + bytes - 1u;
    return Word(low, a[last / 16u][last / 4u % 4u], start);
}

// The bits past the bytes that were asked for are arbitrary.
fn word_in(word: Word) -> u32 {
    if A_ALIGNMENT >= 4u {
        return word.low;
    }
    let shift: u32 = word.start % 4u * 8u;
    return (word.low >> shift) | (word.high << ((32u - shift) % 32u));
}

// Sixteen bytes.
struct Vector {
    low: vec4<u32>,
    high: vec4<u32>,
    start: u32,
}

fn fetch_vector(start: u32) -> Vector {
    let low: vec4<u32> = a[start / 16u];
    if A_ALIGNMENT == 16u {
        return Vector(low, low, start);
    }
    return Vector(low, a[(start + 15u) / 16u], start);
}

// The bytes move down by eight, by four and by the rest, as their start requires.
fn words_in(vector: Vector) -> vec4<u32> {
    let by: vec3<u32> = vec3<u32>(vector.start & (16u - A_ALIGNMENT)) & vec3<u32>(8u, 4u, 3u);
    let front: vec4<u32> = select(vector.low, vec4<u32>(vector.low.zw, vector.high.xy), by.x != 0u);
    let back: vec2<u32> = select(vector.high.xy, vector.high.zw, by.x != 0u);
    let early: vec4<u32> = select(front, vec4<u32>(front.yzw, back.x), by.y != 0u);
    if A_ALIGNMENT >= 4u {
        return early;
    }
    let late: vec4<u32> = vec4<u32>(early.yzw, select(back.x, back.y, by.y != 0u));
    if A_ALIGNMENT == 2u {
        return select(early, (early >> vec4<u32>(16u)) | (late << vec4<u32>(16u)), by.z != 0u);
    }
    let shift: vec4<u32> = vec4<u32>(by.z * 8u);
    return (early >> shift) | (late << vec4<u32>(1u) << (31u - shift));
}
