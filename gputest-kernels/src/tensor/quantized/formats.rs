//! The formats. Each description serves to decode blocks, and to make blocks with chosen values.

use super::block::Meaning::{Minus, Signed, Table};
use super::block::Unit::{Half, NegatedHalf, PowerOfTwo};
use super::block::{Bits, Block, Factor, Field, Meaning, Unit};

const UNEVEN_LEVELS: Meaning = Table([
    -127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113,
]);

/// Twice the floats with a sign, two bits of exponent and one of fraction.
const DOUBLED_FP4: Meaning = Table([0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12]);

/// The place of item `i`, of `width` bits, where the bytes from `start` come in runs of `run`. The
/// lowest bits of a run's bytes hold its first items, the next bits the next, and so on.
const fn striped(start: usize, run: usize, width: usize, i: usize) -> (usize, usize) {
    let items_in_run = run * 8 / width;
    let byte = start + i / items_in_run * run + i % run;
    (byte, i % items_in_run / run * width)
}

/// The run of so many bits for each item, striped from a byte in runs of so many bytes.
macro_rules! bits {
    ($width:literal at $start:literal by $run:literal) => {
        Bits {
            width: $width,
            place: |i| striped($start, $run, $width, i),
        }
    };
}

const fn field(parts: &'static [Bits], meaning: Meaning) -> Field {
    Field { parts, meaning }
}

const fn once(unit: Unit) -> Factor {
    Factor { unit, groups: None }
}

const fn by_group(unit: Unit, parts: &'static [Bits], meaning: Meaning) -> Factor {
    Factor {
        unit,
        groups: Some(field(parts, meaning)),
    }
}

pub const Q4_0: Block = Block {
    name: "q4_0",
    len: 32,
    bytes: 18,
    group_len: 32,
    quant: field(&[bits!(4 at 2 by 16)], Minus(8)),
    scale: once(Half(0)),
    offset: None,
    wgsl: include_str!("../decode/q4_0.wgsl"),
};

pub const Q4_1: Block = Block {
    name: "q4_1",
    bytes: 20,
    quant: field(&[bits!(4 at 4 by 16)], Minus(0)),
    offset: Some(once(Half(2))),
    wgsl: include_str!("../decode/q4_1.wgsl"),
    ..Q4_0
};

pub const Q5_0: Block = Block {
    name: "q5_0",
    bytes: 22,
    quant: field(&[bits!(4 at 6 by 16), bits!(1 at 2 by 1)], Minus(16)),
    wgsl: include_str!("../decode/q5_0.wgsl"),
    ..Q4_0
};

pub const Q5_1: Block = Block {
    name: "q5_1",
    bytes: 24,
    quant: field(&[bits!(4 at 8 by 16), bits!(1 at 4 by 1)], Minus(0)),
    wgsl: include_str!("../decode/q5_1.wgsl"),
    ..Q4_1
};

pub const Q8_0: Block = Block {
    name: "q8_0",
    bytes: 34,
    quant: field(&[bits!(8 at 2 by 1)], Signed),
    wgsl: include_str!("../decode/q8_0.wgsl"),
    ..Q4_0
};

pub const IQ4_NL: Block = Block {
    name: "iq4_nl",
    quant: field(&[bits!(4 at 2 by 16)], UNEVEN_LEVELS),
    wgsl: include_str!("../decode/iq4_nl.wgsl"),
    ..Q4_0
};

pub const MXFP4: Block = Block {
    name: "mxfp4",
    bytes: 17,
    quant: field(&[bits!(4 at 1 by 16)], DOUBLED_FP4),
    scale: once(PowerOfTwo(0)),
    wgsl: include_str!("../decode/mxfp4.wgsl"),
    ..Q4_0
};

pub const Q2_K: Block = Block {
    name: "q2_K",
    len: 256,
    bytes: 84,
    group_len: 16,
    quant: field(&[bits!(2 at 16 by 32)], Minus(0)),
    scale: by_group(Half(80), &[bits!(4 at 0 by 16)], Minus(0)),
    offset: Some(by_group(NegatedHalf(82), &[Q2_K_MINIMUMS], Minus(0))),
    wgsl: include_str!("../decode/q2_k.wgsl"),
};

const Q2_K_MINIMUMS: Bits = Bits {
    width: 4,
    place: |group| (group, 4),
};

pub const Q3_K: Block = Block {
    name: "q3_K",
    len: 256,
    bytes: 110,
    group_len: 16,
    quant: field(&[bits!(2 at 32 by 32), bits!(1 at 0 by 32)], Minus(4)),
    scale: by_group(
        Half(108),
        &[bits!(4 at 96 by 8), bits!(2 at 104 by 4)],
        Minus(32),
    ),
    offset: None,
    wgsl: include_str!("../decode/q3_k.wgsl"),
};

pub const Q4_K: Block = Block {
    name: "q4_K",
    len: 256,
    bytes: 144,
    group_len: 32,
    quant: field(&[bits!(4 at 16 by 32)], Minus(0)),
    scale: by_group(Half(0), SIX_BIT_SCALES, Minus(0)),
    offset: Some(by_group(NegatedHalf(2), SIX_BIT_MINIMUMS, Minus(0))),
    wgsl: include_str!("../decode/q4_k.wgsl"),
};

// The first four groups have a byte for each number. The last four share a byte between the low
// bits of their two numbers, and keep the top bits in the bytes of the first four.
const SIX_BIT_SCALES: &[Bits] = &[
    Bits {
        width: 4,
        place: |group| {
            if group < 4 {
                (4 + group, 0)
            } else {
                (8 + group, 0)
            }
        },
    },
    Bits {
        width: 2,
        place: |group| {
            if group < 4 {
                (4 + group, 4)
            } else {
                (group, 6)
            }
        },
    },
];

const SIX_BIT_MINIMUMS: &[Bits] = &[
    Bits {
        width: 4,
        place: |group| (8 + group, group / 4 * 4),
    },
    Bits {
        width: 2,
        place: |group| {
            if group < 4 {
                (8 + group, 4)
            } else {
                (4 + group, 6)
            }
        },
    },
];

pub const Q5_K: Block = Block {
    name: "q5_K",
    bytes: 176,
    quant: field(&[bits!(4 at 48 by 32), bits!(1 at 16 by 32)], Minus(0)),
    wgsl: include_str!("../decode/q5_k.wgsl"),
    ..Q4_K
};

pub const Q6_K: Block = Block {
    name: "q6_K",
    len: 256,
    bytes: 210,
    group_len: 16,
    quant: field(&[bits!(4 at 0 by 64), bits!(2 at 128 by 32)], Minus(32)),
    scale: by_group(Half(208), &[bits!(8 at 192 by 1)], Signed),
    offset: None,
    wgsl: include_str!("../decode/q6_k.wgsl"),
};

pub const IQ4_XS: Block = Block {
    name: "iq4_xs",
    len: 256,
    bytes: 136,
    group_len: 32,
    quant: field(&[bits!(4 at 8 by 16)], UNEVEN_LEVELS),
    scale: by_group(
        Half(0),
        &[bits!(4 at 4 by 1), bits!(2 at 2 by 1)],
        Minus(32),
    ),
    offset: None,
    wgsl: include_str!("../decode/iq4_xs.wgsl"),
};
