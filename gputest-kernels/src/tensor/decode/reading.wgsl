
// The four bytes of `INPUT` from `byte`, which need not start a word.
fn INPUT_word(byte: u32) -> u32 {
    let shift: u32 = byte % 4u * 8u;
    let rest: u32 = INPUT[(byte + 3u) / 4u] << ((32u - shift) % 32u);
    return (INPUT[byte / 4u] >> shift) | rest;
}

fn INPUT_byte(byte: u32) -> u32 {
    return (INPUT[byte / 4u] >> (byte % 4u * 8u)) & 0xffu;
}

fn INPUT_half(byte: u32) -> f32 {
    return unpack2x16float(INPUT[byte / 4u] >> (byte % 4u * 8u)).x;
}

// Item `i` and the next three, of `width` bits, where the bytes from `start` come in runs of `run`.
fn INPUT_striped(start: u32, run: u32, width: u32, i: u32) -> vec4<u32> {
    let items: u32 = run * 8u / width;
    return fields(INPUT_word(start + i / items * run + i % run), i % items / run * width, width);
}

// `row` counts the type's units of alignment, and `column` is a multiple of four.
fn INPUT_decoded(row: u32, column: u32) -> vec4<f32> {
    return INPUT_decode(row * INPUT_UNIT + column / INPUT_LEN * INPUT_BYTES, column % INPUT_LEN);
}

