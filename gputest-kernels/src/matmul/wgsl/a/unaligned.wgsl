// For blocks whose size is no multiple of four bytes. Positions count 16-bit halves.

@group(0) @binding(0) var<storage, read> a: array<u32>;

// WORDS words that may start in the middle of one.
struct Run {
    words: array<u32, WORDS + 1u>,
    odd: bool,
}

fn run_at(start: u32) -> Run {
    var run: Run;
    for (var w: u32 = 0u; w < WORDS; w++) { // unroll
        run.words[w] = a[start / 2u + w];
    }
    run.words[WORDS] = a[(start + 1u) / 2u + WORDS - 1u];
    run.odd = start % 2u == 1u;
    return run;
}

fn run_word(run: Run, w: u32) -> u32 {
    return select(run.words[w], (run.words[w] >> 16u) | (run.words[w + 1u] << 16u), run.odd);
}

// The f16 in one half of a word.
fn half_of(word: u32, upper: bool) -> f32 {
    return unpack2x16float(select(word, word >> 16u, upper)).x;
}
