//! Bugs in integer arithmetic, packing, atomics and layout.

use gputest_runtime::prelude::*;

use crate::{Bug, Subject, covering, run};

const WGSL: &str = include_str!("integers.wgsl");
const N: usize = 256;

fn words(gpu: &Gpu, len: usize) -> Input<u32> {
    gpu.random(len, 0.0..2f64.powi(32))
}

fn check_words(
    gpu: &Gpu,
    wgsl: &str,
    entry_point: &str,
    len: usize,
    reference: fn(&[u32], usize) -> i32,
) {
    let x = words(gpu, len);
    let y = run::<u32, i32>(gpu, wgsl, entry_point, &x, &[N], covering(N));
    y.assert_eq((0..N).map(|index| reference(x.host(), index)));
}

fn midpoint(gpu: &Gpu, wgsl: &str) {
    check_words(gpu, wgsl, "midpoint", 2 * N, |x, i| {
        x[2 * i].midpoint(x[2 * i + 1]).cast_signed()
    });
}

fn eighth(gpu: &Gpu, wgsl: &str) {
    check_words(gpu, wgsl, "eighth", N, |x, i| {
        x[i].cast_signed().div_euclid(8)
    });
}

fn signed_bytes(gpu: &Gpu, wgsl: &str) {
    check_words(gpu, wgsl, "signed_bytes", N / 4, |x, i| {
        bytemuck::cast_slice::<_, i8>(x)[i].into()
    });
}

fn nibbles(gpu: &Gpu, wgsl: &str) {
    check_words(gpu, wgsl, "nibbles", N / 8, |x, i| {
        let byte = x[i / 8].to_le_bytes()[i % 8 / 2];
        i32::from([byte % 16, byte / 16][i % 2]) - 8
    });
}

fn histogram(gpu: &Gpu, wgsl: &str) {
    let x = words(gpu, 4096);
    let bins = gpu.in_out(&[0u32; 16]);
    gpu.kernel(wgsl)
        .entry_point("histogram")
        .bind(&x)
        .bind(&bins)
        .dispatch(covering(4096));
    let mut counts = [0u32; 16];
    for word in x.host() {
        counts[*word as usize % 16] += 1;
    }
    bins.assert_eq(counts);
}

fn triples(gpu: &Gpu, wgsl: &str) {
    let x = words(gpu, N);
    let y = run::<u32, [i32; 3]>(gpu, wgsl, "triples", &x, &[N], covering(N));
    y.assert_eq(
        x.host()
            .iter()
            .map(|x| [2, 4, 8].map(|by| (x / by).cast_signed())),
    );
}

pub fn bugs() -> Vec<Bug> {
    let midpoint = Subject::new(WGSL, midpoint);
    let eighth = Subject::new(WGSL, eighth);
    let bytes = Subject::new(WGSL, signed_bytes);
    let nibbles = Subject::new(WGSL, nibbles);
    let histogram = Subject::new(WGSL, histogram);
    let triples = Subject::new(WGSL, triples);
    const SHIFT: &str = "bitcast<i32>(x[id.x]) >> 3u";
    vec![
        midpoint
            .bug(
                "sum_overflows",
                "(low & high) + (low ^ high) / 2u",
                "(low + high) / 2u",
            )
            .says("the low 31 bits are right"),
        eighth
            .bug("logical_shift", SHIFT, "i32(x[id.x] >> 3u)")
            .says("signed and unsigned"),
        eighth
            .bug("division_truncates", SHIFT, "bitcast<i32>(x[id.x]) / 8")
            .says("truncate"),
        eighth
            .bug(
                "through_a_float",
                SHIFT,
                "i32(floor(f32(bitcast<i32>(x[id.x])) / 8.0))",
            )
            .says("rounded to 24 bits"),
        bytes
            .bug(
                "no_sign_extension",
                "(id.x % 4u), 8u)",
                "(id.x % 4u), 8u) & 255",
            )
            .says("the low 8 bits are right"),
        bytes
            .bug("big_endian", "8u * (id.x % 4u)", "24u - 8u * (id.x % 4u)")
            .says("at i ^ 3"),
        nibbles
            .bug("high_nibble_first", "(id.x % 8u)", "((id.x % 8u) ^ 1u)")
            .says("at i ^ 1"),
        nibbles
            .bug("no_zero_point", " - 8;", ";")
            .says("found = expected + 8"),
        histogram
            .bug(
                "lost_updates",
                "atomicAdd(&bins[x[id.x] % 16u], 1u)",
                "atomicStore(&bins[x[id.x] % 16u], atomicLoad(&bins[x[id.x] % 16u]) + 1u)",
            )
            .says("overwritten in a race"),
        triples
            .bug("vec3_stride", "array<array<i32, 3>>", "array<vec3i>")
            .says("stride of 16 bytes in WGSL and 12 in Rust"),
    ]
}
