//! The catalog of `ROPE`.

use super::keys::RopeKeys;
use crate::conformance::catalog::Catalog;
use crate::conformance::operation::Pairing;
use crate::param::FloatType;

/// The modes that can rotate part of a head.
const PARTIAL: [Pairing; 4] = [
    Pairing::Normal,
    Pairing::Neox,
    Pairing::Sections,
    Pairing::Interleaved,
];

/// The modes in which a token has one position.
const ONE_POSITION: [Pairing; 2] = [Pairing::Normal, Pairing::Neox];

/// The modes in which a token has four positions.
const FOUR_POSITIONS: [Pairing; 3] = [Pairing::Sections, Pairing::Vision, Pairing::Interleaved];

pub fn all() -> Catalog<RopeKeys> {
    let whole = RopeKeys::plain([36, 3, 5, 2], 36);
    let part = RopeKeys::plain([80, 3, 5, 2], 20);
    let yarn = RopeKeys {
        fs: 0.25,
        ef: 1.0,
        n_ctx_orig: 4096,
        beta: [32, 1],
        ..whole
    };
    let everything = RopeKeys {
        ef: 0.75,
        af: 1.5,
        ff: true,
        v: 2,
        inplace: true,
        ..yarn
    };
    let smoke = in_modes(Pairing::ALL, &[whole, everything]);

    let mut extended = in_modes(&PARTIAL, &[part, RopeKeys { n_offs: 6, ..part }]);
    extended.extend(in_modes(
        Pairing::ALL,
        &[
            yarn,
            RopeKeys { v: 1, ..whole },
            RopeKeys { ff: true, ..whole },
        ],
    ));
    extended.extend(in_modes(
        &ONE_POSITION,
        &[
            RopeKeys::plain([2, 1, 7, 1], 2),
            RopeKeys::plain([258, 3, 2, 1], 258),
            // These are odd multiples of 8, 16 and 32, which kernels take in whole tiles.
            RopeKeys::plain([24, 3, 2, 1], 24),
            RopeKeys::plain([80, 3, 2, 1], 80),
            RopeKeys::plain([96, 3, 2, 1], 96),
            RopeKeys { fs: 0.25, ..part },
            RopeKeys { af: 1.5, ..part },
            RopeKeys { v: 2, ..part },
            RopeKeys {
                inplace: true,
                ..part
            },
        ],
    ));
    // Qwen2-VL's sections, Qwen3-VL's, and some that use the fourth position and then repeat.
    let large_head = RopeKeys::plain([128, 3, 5, 1], 128);
    extended.extend([
        RopeKeys {
            mode: Pairing::Sections,
            sections: [16, 24, 24, 0],
            ..large_head
        },
        RopeKeys {
            mode: Pairing::Interleaved,
            sections: [24, 20, 20, 0],
            ..large_head
        },
    ]);
    extended.extend(in_modes(
        &FOUR_POSITIONS,
        &[RopeKeys {
            sections: [5, 2, 3, 4],
            ..whole
        }],
    ));
    // A long context with a large base, whose ramp runs from pair 13.96 to pair 30.02.
    let stretched = RopeKeys {
        ef: 1.0,
        fs: 1.0 / 256.0,
        n_ctx: 8192,
        n_ctx_orig: 4096,
        ..large_head
    };
    let stretched = RopeKeys {
        freq_base: 1e6,
        beta_fast: 32.0,
        ..stretched
    };
    extended.extend([
        RopeKeys {
            freq_base: 100.0,
            ..whole
        },
        stretched,
    ]);
    extended.extend(in_modes(
        &[Pairing::Neox, Pairing::Vision],
        &[RopeKeys {
            truncate: false,
            ..stretched
        }],
    ));

    let mut regression = in_modes(
        Pairing::ALL,
        &[
            RopeKeys::plain([4, 1, 300, 3], 4),
            RopeKeys::plain([64, 71, 2, 1], 64),
            RopeKeys { n_ctx: 1, ..whole },
            RopeKeys {
                n_ctx: 32_768,
                ..yarn
            },
            RopeKeys {
                fs: 1.75,
                ef: 0.5,
                v: 1,
                inplace: true,
                ..whole
            },
        ],
    );
    let at_the_end = RopeKeys {
        ne_a: [256, 8, 33, 1],
        n_dims: 64,
        n_offs: 192,
        ..everything
    };
    regression.extend(in_modes(&PARTIAL, &[at_the_end]));

    let prompt = RopeKeys::plain([128, 32, 4096, 1], 128);
    let mut perf = in_modes(&ONE_POSITION, &[prompt]);
    perf.push(RopeKeys {
        mode: Pairing::Vision,
        ..RopeKeys::plain([80, 16, 4096, 1], 80)
    });

    let catalog = Catalog {
        smoke,
        extended,
        regression,
        perf,
    };
    let mut catalog = catalog.in_both_types(|case, r#type| RopeKeys { r#type, ..case });
    // With 9 pairs, the two halves of the window meet within a word.
    let in_bf16 = in_modes(
        &ONE_POSITION,
        &[
            part,
            RopeKeys {
                n_dims: 18,
                n_offs: 6,
                ..everything
            },
        ],
    );
    catalog
        .extended
        .extend(in_bf16.into_iter().map(|case| RopeKeys {
            r#type: FloatType::Bf16,
            ..case
        }));
    // 65,552 workgroups, which one axis of a dispatch cannot hold.
    catalog.regression.push(RopeKeys {
        mode: Pairing::Neox,
        ..RopeKeys::plain([128, 32, 4097, 1], 128)
    });
    catalog
}

/// Each of `cases` in each of `modes`.
fn in_modes(modes: &[Pairing], cases: &[RopeKeys]) -> Vec<RopeKeys> {
    let mut all = Vec::new();
    for &case in cases {
        all.extend(modes.iter().map(|&mode| RopeKeys { mode, ..case }));
    }
    all
}
