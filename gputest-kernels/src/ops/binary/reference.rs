//! Broadcasting in f64, by cycling through the smaller operand.

use std::iter::zip;

use gputest_runtime::Number;

use super::params::Operands;
use crate::tensor::Layout;

/// Each element of `a`, combined in turn with its partner in each of `chain` second operands.
pub fn fold<A: Number, B: Number>(
    operands: &Operands,
    chain: usize,
    a: &[A],
    b: &[B],
    combine: impl Fn(f64, f64) -> f64,
) -> Vec<f64> {
    let Operands {
        a: first,
        b: second,
        b_offset,
        b_step,
    } = *operands;
    let width = first.shape[0];
    let mut results = Vec::with_capacity(first.shape.iter().product());
    for start in row_starts(first, first) {
        results.extend(a[start..][..width].iter().map(|a| a.widen()));
    }
    for operand in 0..chain {
        let b = &b[b_offset + operand * b_step..];
        for (row, start) in zip(results.chunks_mut(width), row_starts(second, first)) {
            for tile in row.chunks_mut(second.shape[0]) {
                for (column, result) in tile.iter_mut().enumerate() {
                    *result = combine(*result, b[start + column * second.strides[0]].widen());
                }
            }
        }
    }
    results
}

/// Where each row of `layout` starts, when it is repeated to the shape of `whole`.
fn row_starts(layout: Layout, whole: Layout) -> impl Iterator<Item = usize> {
    let along = move |axis: usize| {
        let once = (0..layout.shape[axis]).map(move |at| at * layout.strides[axis]);
        once.cycle().take(whole.shape[axis])
    };
    along(3).flat_map(move |w| along(2).flat_map(move |z| along(1).map(move |y| w + z + y)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::binary::Binary;

    fn sums(binary: Binary, a: &[u32], b: &[u32]) -> Vec<u32> {
        let sums = fold(&binary.operands(), binary.nf, a, b, |a, b| a + b);
        sums.into_iter().map(u32::nearest).collect()
    }

    #[test]
    fn broadcasting_repeats_the_whole_operand() {
        let chain = Binary {
            nf: 2,
            ..Binary::plain([2, 2, 1, 1], [2, 1, 2, 1])
        };
        let found = sums(chain, &[100; 16], &[1, 2, 3, 4, 10, 20, 30, 40]);
        assert_eq!(found, [111, 122, 111, 122, 133, 144, 133, 144].repeat(2));
    }

    #[test]
    fn a_permuted_operand_stores_its_first_axis_third() {
        let permuted = Binary {
            perm1: true,
            ..Binary::plain([2, 2, 2, 1], [1; 4])
        };
        assert_eq!(
            sums(permuted, &[0; 8], &[0, 1, 2, 3, 4, 5, 6, 7]),
            [0, 4, 1, 5, 2, 6, 3, 7]
        );
    }

    #[test]
    fn overlapping_operands_are_a_third_apart() {
        let overlap = Binary {
            src_overlap: true,
            ..Binary::plain([1, 1, 1, 7], [1; 4])
        };
        let both = [1, 2, 4, 8, 16, 32, 64];
        assert_eq!(sums(overlap, &both, &both), [5, 10, 20, 40]);
    }
}
