//! Broadcasting in f64, by cycling through the smaller operand.

use std::iter::zip;

use super::params::{Operands, Operator};
use crate::bound::{Arithmetic, Terms};
use crate::ops::expected::{AllowedError, AllowedErrors, Expected};
use crate::tensor::Tensor;

/// The result of `operator`, given the buffers of the first and of the second operands.
pub fn expected(
    arithmetic: Arithmetic,
    operator: Operator,
    operands: &Operands,
    tensors: [Tensor; 2],
) -> Expected {
    let values = match operator {
        Operator::Add => fold(operands, &tensors, |x, y| x + y),
        Operator::Mul => fold(operands, &tensors, |x, y| x * y),
    };
    if operator == Operator::Mul || operands.chain == 1 {
        let tolerance = arithmetic.tolerance_of_steps(operands.chain);
        return Expected {
            values,
            errors: AllowedErrors::Same(tolerance),
        };
    }
    // The terms of a longer sum can cancel, so its error depends on their magnitudes.
    let magnitudes = fold(operands, &tensors, |x, y| x.abs() + y.abs());
    let mut errors = Vec::with_capacity(values.len());
    for (&total, magnitude) in zip(&values, magnitudes) {
        let terms = Terms {
            count: operands.chain + 1,
            total,
            magnitude,
            error: 0.0,
        };
        errors.push(AllowedError::of(arithmetic.sum(terms)));
    }
    Expected {
        values,
        errors: AllowedErrors::Each(arithmetic, errors),
    }
}

/// Each element of the first operand, combined in turn with its partner in each second operand.
fn fold(
    operands: &Operands,
    [first, seconds]: &[Tensor; 2],
    combine: impl Fn(f64, f64) -> f64,
) -> Vec<f64> {
    let mut chain = Vec::new();
    for number in 0..operands.chain {
        let layout = operands.second.moved_by(number * operands.step);
        chain.push(seconds.clone().view(layout));
    }
    let [second_width, rows, planes, batches] = operands.second.shape;
    let mut partners = vec![0.0; second_width];
    let mut results = vec![0.0; operands.first.len()];
    let result_rows = results.chunks_mut(operands.first.shape[0]);
    for (row, coordinates) in zip(result_rows, operands.first.rows()) {
        first.read_row(coordinates, row);
        let [_, y, z, w] = coordinates;
        for second in &chain {
            second.read_row([0, y % rows, z % planes, w % batches], &mut partners);
            for repeat in row.chunks_mut(second_width) {
                for (result, &partner) in zip(repeat, &partners) {
                    *result = combine(*result, partner);
                }
            }
        }
    }
    results
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::binary::Binary;
    use crate::tensor::Layout;

    /// The sums of two buffers that hold these numbers.
    fn sums(binary: Binary, first: &[u16], second: &[u16]) -> Vec<u16> {
        let tensor = |layout: Layout, numbers: &[u16]| {
            let floats: Vec<_> = numbers.iter().map(|&number| f32::from(number)).collect();
            Tensor::from_slice([floats.len(), 1, 1, 1], &floats).view(layout)
        };
        let operands = binary.operands();
        let tensors = [
            tensor(operands.first, first),
            tensor(operands.second, second),
        ];
        let sums = fold(&operands, &tensors, |x, y| x + y);
        sums.into_iter().map(|sum| sum as u16).collect()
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
