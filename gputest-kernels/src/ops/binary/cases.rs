//! The catalog of `ADD` and of `MUL`.

use gputest_runtime::prelude::*;

use super::check::BinaryCheck;
use super::params::{Binary, MAX_CHAIN, Operator, SecondType};
use crate::ops::catalog::Catalog;
use crate::ops::launch::BLOCK;
use crate::param::FloatType;
use crate::tensor::{FULL_AXIS, Shape};

const ONCE: Shape = [1; 4];
const ODD: Shape = [7, 5, 3, 2];

#[gputest(name("ADD"), cases(all()), requires_with(Binary::requirements))]
fn add(gpu: &Gpu, operands: &Binary) {
    let check = BinaryCheck::new(*operands, Operator::Add);
    check.check(gpu, &check.wgsl());
}

#[gputest(name("MUL"), cases(all()), requires_with(Binary::requirements))]
fn mul(gpu: &Gpu, operands: &Binary) {
    let check = BinaryCheck::new(*operands, Operator::Mul);
    check.check(gpu, &check.wgsl());
}

fn all() -> Vec<Case<Binary>> {
    let row = |len| Binary::plain([len, 1, 1, 1], ONCE);
    let odd = |nr| Binary::plain(ODD, nr);
    let overlap = |nr| Binary {
        src_overlap: true,
        ..Binary::plain([7, 5, 3, 8], nr)
    };
    let smoke = vec![row(BLOCK + 1), odd([2, 3, 1, 2])];

    let mut extended = Vec::from([1, BLOCK - 1, BLOCK, 4097].map(row));
    extended.extend([ONCE, [2, 1, 1, 1], [1, 2, 1, 1], [1, 1, 2, 1], [1, 1, 1, 2]].map(odd));
    extended.extend([
        // A scalar, a value for each column and one for each row.
        Binary::plain(ONCE, ODD),
        Binary::plain([96, 1, 1, 1], [1, 33, 2, 1]),
        Binary::plain([1, 33, 1, 1], [96, 1, 1, 1]),
        Binary {
            nf: 3,
            ..odd([2, 1, 2, 1])
        },
        Binary {
            perm1: true,
            ..odd(ONCE)
        },
        overlap(ONCE),
    ]);

    let mut regression =
        Vec::from([2, 2 * BLOCK - 1, 2 * BLOCK, 2 * BLOCK + 1, 1_000_003].map(row));
    regression.extend([2, 16, MAX_CHAIN].map(|nf| Binary { nf, ..odd(ONCE) }));
    regression.extend([
        odd([3, 2, 2, 3]),
        Binary {
            perm1: true,
            nf: 3,
            ..odd([2, 2, 3, 2])
        },
        Binary {
            nf: 2,
            ..overlap([2, 1, 3, 2])
        },
        Binary::plain([1, 1, 300, 300], ONCE),
        // More planes than one axis of a dispatch has workgroups.
        Binary::plain([1, 1, 66_000, 1], [5, 1, 1, 1]),
    ]);

    // A residual connection, and a norm's weights or a bias.
    let perf = vec![
        Binary::plain([4096, 4096, 1, 1], ONCE),
        Binary::plain([4096, 1, 1, 1], [1, 4096, 1, 1]),
    ];
    let catalog = Catalog {
        smoke,
        extended,
        regression,
        perf,
    };
    let mut catalog = catalog.in_both_types(|case, r#type| Binary { r#type, ..case });
    let repeating = odd([2, 3, 1, 2]);
    let in_bf16 = [
        row(BLOCK + 1),
        Binary {
            perm1: true,
            nf: 3,
            ..repeating
        },
        overlap(ONCE),
        Binary {
            type_b: SecondType::F32,
            ..repeating
        },
    ];
    catalog.extended.extend(in_bf16.map(|case| Binary {
        r#type: FloatType::Bf16,
        ..case
    }));
    catalog.extended.extend([
        Binary {
            r#type: FloatType::F16,
            type_b: SecondType::F32,
            ..repeating
        },
        Binary {
            type_b: SecondType::F16,
            ..repeating
        },
        Binary {
            type_b: SecondType::Bf16,
            weights: true,
            ..repeating
        },
    ]);
    // One workgroup more than an axis of a dispatch holds.
    catalog
        .regression
        .push(Binary::plain([BLOCK, 1, 1, 1], [1, FULL_AXIS + 1, 1, 1]));
    catalog.into_cases()
}
