//! The catalog of `SOFT_MAX`.

use gputest_runtime::prelude::*;

use super::check::SoftMaxCheck;
use super::params::SoftMax;
use crate::ops::catalog::{self, Catalog};
use crate::ops::reduce;
use crate::param::FloatType;

#[gputest(name("SOFT_MAX"), cases(all()), requires_with(SoftMax::requirements))]
fn soft_max(gpu: &Gpu, soft_max: &SoftMax) {
    let check = SoftMaxCheck::new(*soft_max);
    check.check(gpu, &check.wgsl());
}

fn all() -> Vec<Case<SoftMax>> {
    let rows = |width| SoftMax::plain([width, 5, 2, 1]);
    let masked = |ne| SoftMax {
        mask: true,
        scale: 0.125,
        ..SoftMax::plain(ne)
    };
    let alibi = |heads| SoftMax {
        max_bias: 8.0,
        ..masked([33, 3, heads, 2])
    };
    let everything = SoftMax {
        sinks: true,
        nr23: [2, 3],
        inplace: true,
        ..alibi(3)
    };

    let mut extended = Vec::from(reduce::EDGES.map(rows));
    extended.extend([
        masked([300, 7, 2, 2]),
        SoftMax {
            sinks: true,
            ..rows(1)
        },
        SoftMax {
            sinks: true,
            ..rows(257)
        },
        SoftMax {
            inplace: true,
            ..rows(257)
        },
        SoftMax {
            nr23: [3, 1],
            ..masked([17, 3, 2, 2])
        },
        SoftMax {
            nr23: [1, 3],
            ..masked([17, 3, 2, 2])
        },
        alibi(12),
    ]);

    let mut regression = Vec::from([1, 2, 7, 32, 71].map(alibi));
    regression.extend([1.0 / 256.0, 256.0].map(|scale| SoftMax { scale, ..rows(100) }));
    regression.extend([
        SoftMax {
            max_bias: 64.0,
            ..alibi(5)
        },
        rows(4096),
    ]);
    let mut regression = in_f32_and_f16(regression);
    regression.extend(reduce::MANY_ROWS.map(SoftMax::plain));
    regression.extend([
        SoftMax::plain([151_936, 5, 1, 1]),
        SoftMax {
            ne: [70_001, 1, 3, 1],
            nr23: [2, 1],
            ..everything
        },
    ]);

    // Attention over a prompt and for one token, with one mask for all heads; then a vocabulary.
    let attention = |ne| SoftMax {
        m_prec: FloatType::F16,
        nr23: [32, 1],
        ..masked(ne)
    };
    let perf = vec![
        attention([1024, 512, 1, 1]),
        attention([8192, 1, 1, 1]),
        SoftMax::plain([151_936, 64, 1, 1]),
    ];
    let smoke = in_f32_and_f16(vec![rows(100), everything]);
    let mut extended = in_f32_and_f16(extended);
    let in_bf16 = [
        rows(33),
        rows(4097),
        SoftMax {
            m_prec: FloatType::Bf16,
            ..everything
        },
    ];
    extended.extend(in_bf16.map(|case| SoftMax {
        r#type: FloatType::Bf16,
        ..case
    }));
    let catalog = Catalog {
        smoke,
        extended,
        regression,
        perf,
    };
    catalog.into_cases()
}

/// Each of `cases` in f32 and in f16, and then those that have a mask again with one in f16.
fn in_f32_and_f16(cases: Vec<SoftMax>) -> Vec<SoftMax> {
    let mut all = catalog::in_both_types(cases, |case, r#type| SoftMax { r#type, ..case });
    for case in all.clone() {
        if case.mask {
            all.push(SoftMax {
                m_prec: FloatType::F16,
                ..case
            });
        }
    }
    all
}
