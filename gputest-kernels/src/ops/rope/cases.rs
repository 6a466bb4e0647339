//! The catalog of `ROPE`.

use gputest_runtime::prelude::*;
use strum::VariantArray;

use super::check::RopeCheck;
use super::params::{Mode, Rope};
use crate::ops::catalog::Catalog;
use crate::param::FloatType;

/// The modes that can rotate part of a head.
const PARTIAL: [Mode; 4] = [Mode::Normal, Mode::Neox, Mode::Sections, Mode::Interleaved];

/// The modes in which a token has one position.
const ONE_POSITION: [Mode; 2] = [Mode::Normal, Mode::Neox];

/// The modes in which a token has four positions.
const FOUR_POSITIONS: [Mode; 3] = [Mode::Sections, Mode::Vision, Mode::Interleaved];

#[gputest(name("ROPE"), cases(all()), requires_with(Rope::requirements))]
fn rope(gpu: &Gpu, rope: &Rope) {
    let check = RopeCheck::new(*rope);
    check.check(gpu, &check.wgsl());
}

fn all() -> Vec<Case<Rope>> {
    let whole = Rope::plain([36, 3, 5, 2], 36);
    let part = Rope::plain([80, 3, 5, 2], 20);
    let yarn = Rope {
        fs: 0.25,
        ef: 1.0,
        n_ctx_orig: 4096,
        beta: [32, 1],
        ..whole
    };
    let everything = Rope {
        ef: 0.75,
        af: 1.5,
        ff: true,
        v: 2,
        inplace: true,
        ..yarn
    };
    let smoke = in_modes(Mode::VARIANTS, &[whole, everything]);

    let mut extended = in_modes(&PARTIAL, &[part, Rope { n_offs: 6, ..part }]);
    extended.extend(in_modes(
        Mode::VARIANTS,
        &[yarn, Rope { v: 1, ..whole }, Rope { ff: true, ..whole }],
    ));
    extended.extend(in_modes(
        &ONE_POSITION,
        &[
            Rope::plain([2, 1, 7, 1], 2),
            Rope::plain([258, 3, 2, 1], 258),
            Rope { fs: 0.25, ..part },
            Rope { af: 1.5, ..part },
            Rope { v: 2, ..part },
            Rope {
                inplace: true,
                ..part
            },
        ],
    ));
    // Qwen2-VL's sections, Qwen3-VL's, and some that use the fourth position and then repeat.
    let large_head = Rope::plain([128, 3, 5, 1], 128);
    extended.extend([
        Rope {
            mode: Mode::Sections,
            sections: [16, 24, 24, 0],
            ..large_head
        },
        Rope {
            mode: Mode::Interleaved,
            sections: [24, 20, 20, 0],
            ..large_head
        },
    ]);
    extended.extend(in_modes(
        &FOUR_POSITIONS,
        &[Rope {
            sections: [5, 2, 3, 4],
            ..whole
        }],
    ));
    // A long context with a large base, whose ramp runs from pair 13.96 to pair 30.02.
    let stretched = Rope {
        ef: 1.0,
        fs: 1.0 / 256.0,
        n_ctx: 8192,
        n_ctx_orig: 4096,
        ..large_head
    };
    let stretched = Rope {
        freq_base: 1e6,
        beta_fast: 32.0,
        ..stretched
    };
    extended.extend([
        Rope {
            freq_base: 100.0,
            ..whole
        },
        stretched,
    ]);
    extended.extend(in_modes(
        &[Mode::Neox, Mode::Vision],
        &[Rope {
            truncate: false,
            ..stretched
        }],
    ));

    let mut regression = in_modes(
        Mode::VARIANTS,
        &[
            Rope::plain([4, 1, 300, 3], 4),
            Rope::plain([64, 71, 2, 1], 64),
            Rope { n_ctx: 1, ..whole },
            Rope {
                n_ctx: 32_768,
                ..yarn
            },
            Rope {
                fs: 1.75,
                ef: 0.5,
                v: 1,
                inplace: true,
                ..whole
            },
        ],
    );
    let at_the_end = Rope {
        ne_a: [256, 8, 33, 1],
        n_dims: 64,
        n_offs: 192,
        ..everything
    };
    regression.extend(in_modes(&PARTIAL, &[at_the_end]));

    let prompt = Rope::plain([128, 32, 4096, 1], 128);
    let mut perf = in_modes(&ONE_POSITION, &[prompt]);
    perf.push(Rope {
        mode: Mode::Vision,
        ..Rope::plain([80, 16, 4096, 1], 80)
    });

    let catalog = Catalog {
        smoke,
        extended,
        regression,
        perf,
    };
    let mut catalog = catalog.in_both_types(|case, r#type| Rope { r#type, ..case });
    // With 9 pairs, the two halves of the window meet within a word.
    let in_bf16 = in_modes(
        &ONE_POSITION,
        &[
            part,
            Rope {
                n_dims: 18,
                n_offs: 6,
                ..everything
            },
        ],
    );
    catalog
        .extended
        .extend(in_bf16.into_iter().map(|case| Rope {
            r#type: FloatType::Bf16,
            ..case
        }));
    // 65,552 workgroups, which one axis of a dispatch cannot hold.
    catalog.regression.push(Rope {
        mode: Mode::Neox,
        ..Rope::plain([128, 32, 4097, 1], 128)
    });
    catalog.into_cases()
}

/// Each of `cases` in each of `modes`.
fn in_modes(modes: &[Mode], cases: &[Rope]) -> Vec<Rope> {
    let mut all = Vec::new();
    for &case in cases {
        all.extend(modes.iter().map(|&mode| Rope { mode, ..case }));
    }
    all
}
